"""Sentences whose wording follows from the measurements."""

from collections.abc import Iterable, Sequence
from itertools import product
from statistics import NormalDist

from benchmarks.claims.effects import Effect
from benchmarks.claims.false_leads import Hunt
from benchmarks.claims.luck import MOST_EPISODES, Meeting
from kortti_training.evaluation import Estimate

RARELY = 0.05


def sign(estimate: Estimate, among: int = 1) -> int:
    """1 or -1 where the whole interval is on that side of zero, and otherwise 0.

    For one `among` several estimates, the interval is widened by Bonferroni's correction.
    """
    quantile = NormalDist().inv_cdf
    margin = estimate.margin * quantile(1 - 0.025 / among) / quantile(0.975)
    return (estimate.mean > margin) - (estimate.mean < -margin)


def percent(part: float, whole: float) -> str:
    return f"{100 * part / whole:.0f} %" if whole else "-"


def listed(words: Iterable[str]) -> str:
    *rest, last = words
    return f"{', '.join(rest)} and {last}" if rest else last


def _deals(effect: Effect, side: int) -> list[str]:
    """The deals that stand out on one side, after correcting for their number."""
    gains = effect.over_random_by_deal
    return [name for name, gain in gains.items() if sign(gain, len(gains)) == side]


def on_habit(effect: Effect) -> tuple[str, str]:
    """A verdict, and its grounds."""
    side = sign(effect.over_random)
    verdict = {1: "Holds", 0: "Not shown", -1: "Fails"}[side]
    grounds = f"{effect.over_random} chips a game over a random choice."
    for exception, word in ((1, "Pays"), (-1, "Loses")):
        if side != exception and (deals := _deals(effect, exception)):
            grounds += f" {word} in {listed(deals)}."
    if side == 1 and sign(effect.over_tips) == -1:
        verdict = "Holds weakly"
        grounds += f" `tips` is {-effect.over_tips.mean:.2f} better."
    return verdict, grounds


def episodes_or_more(episodes: int | None, deals_each: int = 1) -> str:
    return f"{episodes * deals_each:,}" if episodes else f"over {MOST_EPISODES * deals_each:,}"


def on_chance(meetings: Sequence[Meeting], game: str) -> tuple[str, str]:
    """Whether skill takes more deals to show in `game` than in each other game."""

    def deals(meeting: Meeting) -> list[float]:
        return [meeting.deals * (episodes or float("inf")) for episodes in meeting.shows_after]

    sides = []
    for ours, other in product(meetings, repeat=2):
        if ours.game.name == game != other.game.name and ours.pairing == other.pairing:
            (_, least, most), (_, their_least, their_most) = deals(ours), deals(other)
            sides.append((least > their_most) - (most < their_least))
    return {1: "Holds", 0: "Not shown", -1: "Fails"}[min(sides)], (
        f"Skill takes more deals to show in {sides.count(1)} of {len(sides)} comparisons."
    )


def pairing_name(meeting: Meeting) -> str:
    return " against ".join("the agent" if s == "agent" else f"`{s}`" for s in meeting.pairing)


def on_false_leads(hunt: Hunt) -> tuple[str, str]:
    if not hunt.confirmed:
        return "Not shown", f"None was confirmed in {hunt.positions:,} positions."
    share = len(hunt.confirmed) / hunt.positions
    return "Holds, rarely" if share < RARELY else "Holds", (
        f"Confirmed in {len(hunt.confirmed):,} of {hunt.positions:,} positions."
    )
