"""The page's plots. Only this module needs matplotlib."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from benchmarks.claims.effects import Effect
from benchmarks.claims.false_leads import SCREEN_SAMPLES, Hunt
from benchmarks.claims.luck import CONFIDENCE, PAIRINGS, Meeting
from benchmarks.claims.verdicts import pairing_name, sign

_BLUE, _ORANGE, _GREEN, _GREY = "#0072b2", "#d55e00", "#009e73", "#888888"
_BY_SIGN = {1: _BLUE, 0: _GREY, -1: _ORANGE}


def _panels(count: int, share_y: bool) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(10, 3.6), dpi=110, layout="constrained")
    panels = list(figure.subplots(1, count, sharey=share_y))
    for panel in panels:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, panels


def habits(effects: Sequence[Effect]) -> Figure:
    columns = {
        "For tips, over a random choice": [effect.over_random for effect in effects],
        "For the agent, over its own choice": [effect.on_agent for effect in effects],
    }
    figure, panels = _panels(len(columns), share_y=True)
    for panel, (title, gains) in zip(panels, columns.items(), strict=True):
        for row, gain in enumerate(gains):
            panel.barh(row, gain.mean, 0.6, xerr=gain.margin, color=_BY_SIGN[sign(gain)])
            end, side = (gain.ci95[1], 1) if gain.mean >= 0 else (gain.ci95[0], -1)
            panel.annotate(
                f"{gain.mean:+z.2f}",
                (end, row),
                (4 * side, 0),
                textcoords="offset points",
                ha="left" if side > 0 else "right",
                va="center",
            )
        panel.axvline(0, color="black", linewidth=0.8)
        panel.use_sticky_edges = False
        panel.margins(x=0.2)
        panel.set(title=title, xlabel="Chips a game gained by following the habit")
    panels[0].set_yticks(range(len(effects)), [effect.habit.title for effect in effects])
    panels[0].invert_yaxis()
    return figure


def luck(meetings: Sequence[Meeting]) -> Figure:
    figure, panels = _panels(len(PAIRINGS), share_y=True)
    for panel, pairing in zip(panels, PAIRINGS, strict=True):
        ours = [meeting for meeting in meetings if meeting.pairing == pairing]
        for meeting, colour in zip(ours, (_BLUE, _GREEN, _ORANGE), strict=True):
            deals = meeting.deals * np.arange(1, len(meeting.ahead) + 1)
            likely, high, low = meeting.ahead.T
            panel.plot(deals, likely, color=colour, label=meeting.game.title)
            panel.fill_between(deals, low, high, color=colour, alpha=0.2, linewidth=0)
        panel.axhline(CONFIDENCE, color=_GREY, linestyle=":")
        title = pairing_name(ours[0]).replace("`", "").capitalize()
        panel.set(title=title, xlabel="Deals played", xscale="log")
        panel.xaxis.set_major_formatter("{x:g}")
    panels[0].set_ylabel("Chance of being above the table's mean")
    panels[0].yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    panels[0].legend(frameon=False, loc="lower right")
    return figure


def false_leads(hunt: Hunt) -> Figure:
    figure, (screen, fresh) = _panels(2, share_y=False)
    screen.hist(hunt.screened, bins=60, color=_GREY, log=True)
    screen.axvline(0, color="black", linewidth=0.8)
    screen.set(
        title=f"All positions, on {SCREEN_SAMPLES} samples",
        xlabel="Chips: best false lead less best true lead",
        ylabel="Positions",
    )
    for confirmed, colour, label in ((True, _BLUE, "Confirmed"), (False, _GREY, "Not confirmed")):
        ranks = [rank for rank, find in enumerate(hunt.finds) if find.confirmed == confirmed]
        gains = [hunt.finds[rank].gain for rank in ranks]
        means, margins = [gain.mean for gain in gains], [gain.margin for gain in gains]
        fresh.errorbar(np.add(ranks, 1), means, margins, fmt=".", color=colour, label=label)
    fresh.axhline(0, color="black", linewidth=0.8)
    fresh.set(
        title="The promising ones, on fresh samples",
        xlabel="Rank by the second sieve",
        ylabel="Chips gained by the false lead",
    )
    fresh.legend(frameon=False)
    return figure
