"""Sentences whose wording follows from the measurements."""

from collections.abc import Iterable, Sequence
from statistics import NormalDist

from benchmarks.claims.effects import Effect
from benchmarks.claims.false_leads import Hunt
from benchmarks.claims.luck import CONFIDENCE, MOST_EPISODES, Meeting
from kortti_training.evaluation import Estimate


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


def _deals(effect: Effect, side: int) -> str:
    gains = effect.over_random_by_deal
    names = [name for name, gain in gains.items() if sign(gain, len(gains)) == side]
    return f"the {listed(names)} deal{'s' * (len(names) > 1)}" if names else ""


def on_habit(effect: Effect) -> tuple[str, str]:
    """A verdict, and its grounds."""
    side, pays_in, costs_in = sign(effect.over_random), _deals(effect, 1), _deals(effect, -1)
    verdict = {1: "Holds", 0: "Not shown", -1: "Fails"}[side]
    if side < 1 and pays_in:
        verdict += " overall"
    size = f"{abs(effect.over_random.mean):.2f} chips a game"
    grounds = {
        1: f"It gains {size} over a random choice",
        0: "It cannot be told from a random choice",
        -1: f"It loses {size} to a random choice",
    }[side]
    exceptions = [f"pays in {pays_in}"] * (side < 1 and bool(pays_in))
    exceptions += [f"loses in {costs_in}"] * (side > -1 and bool(costs_in))
    grounds += f", but {listed(exceptions)}." if exceptions else "."
    if side == 1 and sign(effect.over_tips) == -1:
        verdict = "Holds weakly"
        grounds += f" The rule of `tips` is {-effect.over_tips.mean:.2f} better."
    share = percent(effect.tally.followed, effect.tally.decisions)
    grounds += (
        f" The agent follows it {share} of the time, and forcing it "
        + {
            1: f"gains {effect.on_agent.mean:.2f}.",
            0: "makes no clear difference.",
            -1: f"costs {-effect.on_agent.mean:.2f}.",
        }[sign(effect.on_agent)]
    )
    return verdict, grounds


def episodes_or_more(episodes: int | None, deals_each: int = 1) -> str:
    return f"{episodes * deals_each:,}" if episodes else f"over {MOST_EPISODES * deals_each:,}"


def on_chance(meetings: Sequence[Meeting]) -> tuple[str, str]:
    evenings = {m.pairing: m for m in meetings if m.game.name == "newmarket"}
    widest = max(evenings.values(), key=lambda meeting: meeting.skill.mean)
    low, high = widest.skill.ci95
    verdict = "Holds" if high < 0.5 else "Fails" if low > 0.5 else "Not shown"
    return verdict, (
        f"Skill explains {100 * widest.skill.mean:.1f} % of an evening in the most uneven pairing. "
        f"Against `tips`, the agent is {100 * CONFIDENCE:.0f} % sure to be ahead after "
        f"{episodes_or_more(evenings['agent', 'tips'].shows_after[0])} evenings."
    )


def on_games(meetings: Sequence[Meeting]) -> str:
    """How Newmarket compares with the other games, deal for deal."""

    def deals(meeting: Meeting) -> list[float]:
        return [meeting.deals * (episodes or float("inf")) for episodes in meeting.shows_after]

    clauses = []
    for ours in (meeting for meeting in meetings if meeting.game.name == "newmarket"):
        _, least, most = deals(ours)
        relations: dict[str, list[str]] = {}
        for other in meetings:
            if other.pairing == ours.pairing and other is not ours:
                _, their_least, their_most = deals(other)
                relation = "not clearly sooner or later than in"
                if least > their_most or most < their_least:
                    relation = "later than in" if least > their_most else "sooner than in"
                relations.setdefault(relation, []).append(other.game.title)
        found = ", and ".join(f"{words} {listed(titles)}" for words, titles in relations.items())
        clauses.append(f"- {pairing_name(ours).capitalize()}: {found}.")
    return "Counted in deals, skill shows in Newmarket:\n\n" + "\n".join(clauses)


def pairing_name(meeting: Meeting) -> str:
    return " against ".join("the agent" if s == "agent" else f"`{s}`" for s in meeting.pairing)


def on_false_leads(hunt: Hunt) -> tuple[str, str]:
    if not hunt.confirmed:
        return "Not shown", f"None was confirmed in {hunt.positions:,} positions."
    share = len(hunt.confirmed) / hunt.positions
    return "Holds, rarely" if share < 0.05 else "Holds", (
        f"It is confirmed in {len(hunt.confirmed):,} of {hunt.positions:,} positions "
        f"({100 * share:.2f} %). The chances found add up to {hunt.worth.mean:.2f} chips a "
        "player an evening."
    )
