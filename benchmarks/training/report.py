"""The training benchmark's tables and plot."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

from benchmarks import markdown
from benchmarks.speed.timing import ratios, with_spread

_FIGURES = (
    ("Decisions a second", "decisions_per_second", ",.0f"),
    ("Share of time outside the network's steps", "outside_network", ".1%"),
    ("... of which waiting for the other thread", "waiting", ".1%"),
    ("Seconds from command to exit", "wall_seconds", ".0f"),
    ("Peak memory, MB", "peak_megabytes", ".0f"),
)


def _score(score: dict[str, Any]) -> str:
    return f"{score['mean']:+.1f} ± {score['ci95'][1] - score['mean']:.1f}"


def _quickstart(results: dict[str, Any]) -> str:
    versions = results["setting"][0]["versions"]
    sides = [side for side in versions if side in results]
    seeds = list(zip(*(results[side] for side in sides), strict=False))  # Those that both finished.
    header = ["`quickstart`", *(versions[side] for side in sides)]
    rows = [
        [f"Seed {runs[0]['seed']}, against `tips`", *(_score(run["score"]) for run in runs)]
        for runs in seeds
    ]
    if both := len(sides) == 2:
        header.append(f"{header[1]} beside {header[2]}")
        for row, (ours, theirs) in zip(rows, seeds, strict=True):
            row.append(f"{ours['score']['mean'] - theirs['score']['mean']:+.1f}")
    for label, key, form in _FIGURES:
        columns = [[run[key] for run in runs] for runs in zip(*seeds, strict=True)]
        rows.append([label, *(with_spread(column, form, "") for column in columns)])
        if both:
            rows[-1].append("" if "%" in form else with_spread(ratios(*columns), ".2f", "×"))
    return markdown.table(header, rows)


def _others(results: dict[str, Any]) -> str:
    peers = [
        run | {"title": f"MaskablePPO after {run['minutes']:g} minutes", "against": "tips"}
        for run in results.get("maskable", ())
    ]
    rows = [
        (r["title"], f"`{r['against']}`", _score(r["score"]), f"{r['decisions_per_second']:,.0f}")
        for r in (*results.get("networks", ()), *peers)
    ]
    return markdown.table(("Run", "Against", "Score", "Decisions a second"), rows)


def _head_to_head(results: dict[str, Any]) -> str:
    rows = [
        (str(match["seed"]), _score(match["history"]), _score(match["features"]))
        for match in results["head_to_head"]
    ]
    header = ("Seed", "`history` against three `features`", "`features` against three `history`")
    return markdown.table(header, rows)


def _ranks(results: dict[str, Any]) -> str:
    one, two = ([turn[ranks] for turn in results["ranks"]] for ranks in "12")
    return (
        f"One rank of one thread makes {with_spread(one, ',.0f', '')} decisions a second, and two "
        f"such ranks {with_spread(ratios(two, one), '.2f', '×')} as many."
    )


def text(results: dict[str, Any]) -> str:
    [setting] = results["setting"]
    sections = {
        _quickstart: ["ours"],
        _others: ["networks", "maskable"],
        _head_to_head: ["head_to_head"],
        _ranks: ["ranks"],
    }
    opening = (
        f"{setting['machine']}\nkortti trains for {setting['minutes']:g} minutes. Scores are over "
        f"{setting['games']:,} games of four players, with 95 % intervals. Brackets give the range "
        "around a median."
    )
    parts = [section(results) for section, kinds in sections.items() if results.keys() & kinds]
    return "\n\n".join([opening, *parts])


def plot(results: dict[str, Any], path: Path) -> None:
    figure = Figure(figsize=(7, 4), dpi=110, layout="constrained")
    axes = figure.subplots()
    curves = [(run, "#1a6fb0", "kortti quickstart, three seeds") for run in results["ours"]]
    curves.append((results["maskable"][0], "#d1651a", "sb3-contrib MaskablePPO"))
    for run, colour, label in curves:
        minutes, scores = zip(*(point for point in run["curve"] if point[0] > 0), strict=True)
        is_new = label not in axes.get_legend_handles_labels()[1]
        axes.plot(
            minutes, scores, "o-", color=colour, markersize=3, label=label if is_new else None
        )
    axes.axhline(0, color="grey", linewidth=1, linestyle="--", label="tips")
    axes.set(xscale="log", xlabel="Minutes of training on two cores")
    axes.set(ylabel="Chips a game against tips", title="Four-player Davoserjazz")
    axes.set_xticks([0.25, 0.5, 1, 2, 5, 10, 20])
    axes.xaxis.set_major_formatter(ScalarFormatter())
    axes.grid(alpha=0.25)
    axes.legend(loc="lower right")
    figure.savefig(path)
