"""The training benchmark's tables and plot."""

from pathlib import Path
from statistics import median
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from benchmarks import markdown
from benchmarks.speed.timing import ratios, with_spread

Runs = list[dict[str, Any]]

# A label, a key, a format, and the values of `cold` that count.
_FIGURES = (
    ("Decisions a second", "decisions_per_second", ",.0f", {True, False}),
    ("Share of time outside the network's steps", "outside_network", ".1%", {True, False}),
    ("... of which waiting for the other thread", "waiting", ".1%", {True, False}),
    ("Seconds from command to exit, cold", "wall_seconds", ".1f", {True}),
    ("Seconds from command to exit, warm", "wall_seconds", ".1f", {False}),
    ("Seconds to the first line of progress, cold", "first_line_seconds", ".1f", {True}),
    ("Seconds to the first line of progress, warm", "first_line_seconds", ".1f", {False}),
    ("Peak memory, MB, cold", "peak_megabytes", ",.0f", {True}),
    ("Peak memory, MB, warm", "peak_megabytes", ",.0f", {False}),
)


def _score(score: dict[str, Any]) -> str:
    return f"{score['mean']:+.2f} ± {score['ci95'][1] - score['mean']:.2f}"


def _contenders(results: dict[str, Any]) -> dict[tuple[str, str], Runs]:
    """The quickstart's runs by side and title, this version's first."""
    versions, grouped = results["setting"][0]["versions"], {}
    for run in sorted(results["quickstart"], key=lambda run: (run["side"], run["minutes"])):
        title = f"{versions[run['side']]}, {run['minutes']:g} min"
        grouped.setdefault((run["side"], title), []).append(run)
    return grouped


def _spread(values: list[float], form: str, unit: str = "") -> str:
    if len(values) > 1:
        return with_spread(values, form, unit)
    return f"{values[0]:{form}}{unit}" if values else ""


def _quickstart(results: dict[str, Any]) -> str:
    contenders = _contenders(results)
    seeds = list(zip(*contenders.values(), strict=False))  # Those that all finished.
    columns, (sides, titles) = list(zip(*seeds, strict=True)), zip(*contenders, strict=True)
    # The other version has the last column, and each of ours is set beside it.
    compared = range(len(sides) - 1 if sides[-1] == "theirs" else 0)
    header = ["`quickstart`", *titles, *(f"{titles[n]} beside {titles[-1]}" for n in compared)]

    def scores(label: str, cells: list[str], means: list[float]) -> list[str]:
        return [label, *cells, *(f"{means[n] - means[-1]:+.2f}" for n in compared)]

    rows = [
        scores(
            f"Seed {runs[0]['seed']}, against `tips`",
            [_score(run["score"]) for run in runs],
            [run["score"]["mean"] for run in runs],
        )
        for runs in seeds
    ]
    medians = [median(run["score"]["mean"] for run in column) for column in columns]
    rows.append(scores("Median of the seeds", [f"{score:+.2f}" for score in medians], medians))
    for label, key, form, caches in _FIGURES:
        values = [[run[key] for run in column if run["cold"] in caches] for column in columns]
        multiples = [
            [a[key] / b[key] for a, b in pairs if {a["cold"], b["cold"]} <= caches]
            for pairs in (zip(columns[n], columns[-1], strict=True) for n in compared)
            if "%" not in form
        ] or [[] for _ in compared]
        cells = [*(_spread(v, form) for v in values), *(_spread(m, ".2f", "×") for m in multiples)]
        if any(cells):
            rows.append([label, *cells])
    return (
        f"{markdown.table(header, rows)}\n\nScores are of {seeds[0][0]['score']['games']:,} "
        "games. Cold is a version's first run, with an empty compile cache. Progress is read from "
        "a pipe. Memory is the sum over the command and its child processes."
    )


def _others(results: dict[str, Any]) -> str:
    runs = [*results.get("networks", ()), *results.get("maskable", ())]
    rows = [
        (
            *(run["title"], f"`{run['against']}`", _score(run["score"])),
            *(f"{run['score']['games']:,}", f"{run['decisions']:,}", f"{run['seconds']:,.0f}"),
            f"{run['decisions'] / run['seconds']:,.0f}",
        )
        for run in runs
    ]
    header = ("Run", "Against", "Score", "Games", "Decisions", "Seconds", "Decisions a second")
    return markdown.table(header, rows)


def _head_to_head(results: dict[str, Any]) -> str:
    rows = [
        (str(match["seed"]), _score(match["history"]), _score(match["features"]))
        for match in results["head_to_head"]
    ]
    header = ("Seed", "`history` against three `features`", "`features` against three `history`")
    games = results["head_to_head"][0]["history"]["games"]
    return f"At equal decisions, over {games:,} games:\n\n{markdown.table(header, rows)}"


def _ranks(results: dict[str, Any]) -> str:
    one, two = ([turn[ranks] for turn in results["ranks"]] for ranks in "12")
    return (
        f"One rank of one thread makes {with_spread(one, ',.0f', '')} decisions a second, and two "
        f"such ranks {with_spread(ratios(two, one), '.2f', '×')} as many."
    )


def text(results: dict[str, Any]) -> str:
    [setting] = results["setting"]
    sections = {
        _quickstart: ["quickstart"],
        _others: ["networks", "maskable"],
        _head_to_head: ["head_to_head"],
        _ranks: ["ranks"],
    }
    opening = (
        f"{setting['machine']}\nScores are for four players, on the same deals, with 95 % "
        "intervals. Brackets give the range around a median."
    ) + " A quick run: each budget is a hundredth of the one named." * setting["quick"]
    parts = [section(results) for section, kinds in sections.items() if results.keys() & kinds]
    return "\n\n".join([opening, *parts])


def plot(results: dict[str, Any], path: Path) -> None:
    figure = Figure(figsize=(7, 4), dpi=110, layout="constrained")
    axes = figure.subplots()
    colours = ("#1a6fb0", "#2f9e6e", "#8a7fa8")
    curves = [
        (run, colour, f"kortti {title}")
        for ((_, title), runs), colour in zip(_contenders(results).items(), colours, strict=False)
        for run in runs
    ]
    curves += [(run, "#d1651a", "sb3-contrib MaskablePPO") for run in results.get("maskable", ())]
    for run, colour, label in curves:
        minutes, scores = zip(*(point for point in run["curve"] if point[0] > 0), strict=True)
        is_new = label not in axes.get_legend_handles_labels()[1]
        axes.plot(
            minutes, scores, "o-", color=colour, markersize=3, label=label if is_new else None
        )
    axes.axhline(0, color="grey", linewidth=1, linestyle="--", label="tips")
    axes.set(xscale="log", xlabel="Minutes of training on two cores")
    axes.set(ylabel="Chips a game against tips", title="Four-player Davoserjazz")
    axes.set_xticks([0.1, 0.25, 0.5, 1, 2, 5, 10, 20])
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.grid(alpha=0.25)
    axes.legend(loc="lower right")
    figure.savefig(path)
