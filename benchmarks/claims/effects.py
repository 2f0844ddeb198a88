"""What each habit is worth, from duplicate matches against `tips` on the same deals."""

from dataclasses import dataclass
from itertools import groupby

from benchmarks.claims.habits import HABITS, Habit
from benchmarks.claims.players import SteeredAgent, Tally, VariedTips
from benchmarks.claims.setting import Setting, table_of
from kortti.policies.base import Policy
from kortti_training.evaluation import Estimate, Score
from kortti_training.evaluation.match import play_match

TIPS_GAMES = {"davoserjazz": 16_000, "fan_tan": 24_000}
AGENT_GAMES = {"davoserjazz": 6_000, "fan_tan": 16_000}


@dataclass(frozen=True)
class Effect:
    """Chips a game that following a habit gains, as paired differences."""

    habit: Habit
    over_random: Estimate
    over_random_by_deal: dict[str, Estimate]
    """Empty for a habit of one deal."""
    over_opposite: Estimate
    over_tips: Estimate
    tips_games: int
    tally: Tally
    on_agent: Estimate
    agent_games: int


def _gain(score: Estimate, other: Estimate) -> Estimate:
    return Estimate.of(score.samples - other.samples)


def _score(player: Policy, games: dict[str, int], setting: Setting) -> Score:
    name = player.game.name
    size, tips = setting.scaled(games[name]), setting.player(name, "tips")
    return play_match(*table_of(name), player, tips, games=size, seed=setting.seed)


def _effect(habit: Habit, agent: Policy, free: Score, tally: Tally, setting: Setting) -> Effect:
    follow, ignore, oppose = (
        _score(VariedTips(agent.game, habit, stance, setting.stream(0)), TIPS_GAMES, setting)
        for stance in ("follow", "ignore", "oppose")
    )
    forced = _score(SteeredAgent(agent, [habit], forced=habit), AGENT_GAMES, setting)
    deals = [agent.game.stages[stage] for stage in habit.stages or ()]
    by_deal = {deal: _gain(follow.by_deal[deal], ignore.by_deal[deal]) for deal in deals}
    return Effect(
        habit,
        over_random=_gain(follow, ignore),
        over_random_by_deal=by_deal if len(deals) > 1 else {},
        over_opposite=_gain(follow, oppose),
        over_tips=follow,  # `tips` scores exactly zero against itself in every set.
        tips_games=follow.games,
        tally=tally,
        on_agent=_gain(forced, free),
        agent_games=forced.games,
    )


def measure_effects(setting: Setting) -> list[Effect]:
    effects = []
    for (name, _), group in groupby(HABITS, lambda habit: (habit.game, habit.stages)):
        agent = setting.player(name, "agent")
        watched = SteeredAgent(agent, list(group))
        free = _score(watched, AGENT_GAMES, setting)
        effects += [
            _effect(habit, agent, free, tally, setting) for habit, tally in watched.tallies.items()
        ]
    return effects
