"""The training benchmark's table and plot."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

from benchmarks import markdown
from benchmarks.speed.timing import with_spread


def _score(result: dict[str, Any]) -> str:
    mean, high = result["score"]["mean"], result["score"]["ci95"][1]
    return f"{mean:+.1f} ± {high - mean:.1f}"


def table(results: dict[str, Any]) -> str:
    rows = []
    if runs := results.get("quickstart"):
        rows += [(f"`quickstart`, seed {run['seed']}: score", _score(run)) for run in runs]
        rows += [
            (label, with_spread([run[key] for run in runs], form, ""))
            for label, key, form in (
                ("Decisions a second", "decisions_per_second", ",.0f"),
                ("Share of time outside the network's steps", "outside_network", ".1%"),
                ("... of which waiting for the other thread", "waiting", ".1%"),
                ("Seconds from command to exit", "wall_seconds", ".0f"),
                ("Peak memory, MB", "peak_megabytes", ".0f"),
            )
        ]
    if peer := results.get("maskable"):
        rows.append((f"MaskablePPO after {peer['minutes']:g} minutes: score", _score(peer)))
        rows.append(("MaskablePPO: decisions a second", f"{peer['decisions_per_second']:,.0f}"))
    if turns := results.get("ranks"):
        ratios = [turn["2"] / turn["1"] for turn in turns]
        rows.append(
            (
                "One rank of one thread: decisions a second",
                with_spread([t["1"] for t in turns], ",.0f", ""),
            )
        )
        rows.append(("Two such ranks, as a multiple of one", with_spread(ratios, ".2f", "×")))
    return markdown.table(("Measure", "Result"), rows)


def plot(results: dict[str, Any], path: Path) -> None:
    figure = Figure(figsize=(7, 4), dpi=110, layout="constrained")
    axes = figure.subplots()
    curves = [(run, "#1a6fb0", "kortti quickstart, three seeds") for run in results["quickstart"]]
    curves.append((results["maskable"], "#d1651a", "sb3-contrib MaskablePPO"))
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
