"""The habits mean what the claims page says, and its statistics give known answers."""

import math

import numpy as np
import pytest

from benchmarks.claims import habits, verdicts
from benchmarks.claims.effects import Effect
from benchmarks.claims.episodes import play_episodes
from benchmarks.claims.false_leads import Find, Hunt, split_leads
from benchmarks.claims.luck import Meeting, chance_ahead, skill_share
from benchmarks.claims.players import SteeredAgent, Tally, VariedTips
from benchmarks.claims.setting import table_of
from kortti import load_policy, parse_card
from kortti.engine.cards import card_name, members
from kortti.kit import card_set
from kortti.networks.encoding import by_features
from kortti.policies.base import Policy
from kortti_training.evaluation import Estimate

HAND = "2C 5C 9C KC 3D QD 4H 6H AH JS AS"
CLUBS, DIAMONDS, HEARTS = "2C 5C 9C KC", "3D QD", "4H 6H AH"


def position(hand=HAND, legal=None, stage=0, trick="", played="", penalty_cards=""):
    views = np.zeros(1, table_of("davoserjazz")[0].layout.view_type)
    for field, cards in {"hand": hand, "trick": trick, "penalty_cards": penalty_cards}.items():
        views[field] = card_set(cards.split())
    views["played"][:, 0] = card_set(played.split())
    views["stage"], views["players"] = stage, 4
    views["suit_led"] = parse_card(trick) // 13 if trick else -1
    return views, np.array([card_set((legal or hand).split())])


def names(cards):
    return " ".join(map(card_name, np.flatnonzero(cards)))


@pytest.mark.parametrize(
    ("habit", "facts", "expected"),
    [
        (habits.SHORTEST_SUIT, {}, ("3D QD JS AS", CLUBS)),
        (habits.SHORTEST_SUIT, {"stage": 4}, None),
        (habits.SHORTEST_SUIT, {"hand": "2C 3C 4D 5D"}, None),
        (habits.SHORTEST_SUIT, {"trick": "7H", "legal": HEARTS}, None),
        (habits.BAD_CARDS, {"hand": "2C QD AH", "trick": "7S"}, ("AH", "2C")),
        (
            habits.BAD_CARDS,
            {"hand": "2C QD AH", "trick": "7S", "penalty_cards": "2C"},
            ("2C", "QD"),
        ),
        (habits.BAD_CARDS, {"trick": "7H", "legal": HEARTS}, None),
        (habits.LOW_COUPLE_LED, {}, ("2C 5C 4H 6H", "3D QD JS AS")),
        (habits.LOW_COUPLE_LED, {"played": "2D 3C 4C"}, ("3D 4H 6H", f"{CLUBS} JS AS")),
        (habits.LOW_COUPLE_LED, {"played": "2S 3S 4S 5S"}, None),
        (habits.LOW_COUPLE_FOLLOWED, {"trick": "7H", "legal": HEARTS}, ("4H 6H", "AH")),
        (habits.LOW_COUPLE_FOLLOWED, {"trick": "7D", "legal": DIAMONDS}, None),
        (habits.LONGEST_SUIT_DEAL_6, {"stage": 5, "legal": "QD 6H JS"}, ("6H", "QD JS")),
        (habits.LONGEST_SUIT_DEAL_6, {"legal": "QD 6H JS"}, None),
    ],
)
def test_advice(habit, facts, expected):
    rows, advice = habit.advice(*position(**facts))
    assert (tuple(map(names, advice)) if len(rows) else None) == expected


def decisions(name):
    """The positions with a choice in some games of random play."""
    game, rules = table_of(name)
    player, seen = load_policy("random", game, seed=0), []
    play_episodes(rules, player, player, 8, 0, lambda _, *turn: seen.append(turn))
    views, legal = zip(*seen, strict=True)
    views, legal = np.concatenate(views, dtype=game.layout.view_type), np.concatenate(legal)
    rows = np.flatnonzero(legal & legal - 1)
    return game, views.take(rows), legal[rows]


def among(cards, moves):
    return habits.as_sets(cards) >> moves & 1 == 1


class Fickle(Policy):
    """Like a network, it rates only the lowest of equal cards."""

    def logits(self, views, legal):
        rated = by_features(self.game).triage(views, legal)[0][:, None] >> np.arange(53) & 1
        return np.where(rated, np.random.default_rng(0).random(rated.shape), -np.inf)


@pytest.mark.parametrize("habit", habits.HABITS, ids=lambda habit: habit.title)
def test_tips_changes_in_one_habit_only(habit):
    game, views, legal = decisions(habit.game)
    rows, advice = habit.advice(views, legal)
    usual = load_policy("tips", game).choose(views, legal)
    follow, ignore, oppose = (
        VariedTips(game, habit, stance, 0).choose(views, legal)
        for stance in ("follow", "ignore", "oppose")
    )
    assert among(advice.follow, follow[rows]).all()
    assert 0 < among(advice.follow, ignore[rows]).mean() < 1
    assert (among(advice.oppose, oppose[rows]) == advice.oppose.any(axis=(1, 2))).all()
    for moves in (follow, ignore, oppose):
        assert (legal >> moves & 1).all()
        assert (np.delete(moves, rows) == np.delete(usual, rows)).all()


@pytest.mark.parametrize("habit", habits.HABITS, ids=lambda habit: habit.title)
def test_forcing_changes_just_the_moves_that_broke_the_habit(habit):
    game, views, legal = decisions(habit.game)
    agent = Fickle(game, "fickle")
    free, forced = SteeredAgent(agent, [habit]), SteeredAgent(agent, [habit], forced=habit)
    moves, tally = forced.choose(views, legal), free.tallies[habit]
    changed = moves != free.choose(views, legal)
    assert 0 < changed.sum() == tally.decisions - tally.followed
    rows, advice = habit.advice(views, legal)
    assert not np.delete(changed, rows).any()
    candidates = by_features(game).triage(views, legal)[0]
    for row, follow in zip(rows, habits.as_sets(advice.follow), strict=True):
        rated = members(candidates[row])
        assert moves[row] in {max(c for c in rated if c <= card) for card in members(follow)}


def test_true_leads_are_those_of_the_rules():
    def leads(fouls):
        game, rules = table_of("newmarket", fouls=fouls)
        tips, seen = load_policy("tips", game), set()

        def watch(episodes, views, legal):
            true = habits.as_sets(split_leads(legal)[0]) if fouls else legal
            turns = zip(episodes, views["hand"], true, strict=True)
            seen.update(turn for turn in turns if len(members(turn[2])) > 1)

        play_episodes(rules, tips, tips, 8, 0, watch)
        return seen

    assert leads(fouls=True) == leads(fouls=False) != set()


def test_chance_ahead_is_binomial_for_a_coin():
    ahead = chance_ahead(np.repeat([1, -1], [700, 300]))
    exact = sum(math.comb(9, wins) * 0.7**wins * 0.3 ** (9 - wins) for wins in range(5, 10))
    assert ahead[8, 0] == pytest.approx(exact)
    assert (np.diff(ahead[:, [2, 0, 1]]) > -1e-9).all()


def test_intervals_cover_a_known_share_of_skill():
    random, covered = np.random.default_rng(0), 0
    for _ in range(400):
        # The seats' means have a variance of 3, and so has the centred noise.
        chips = random.normal([3, -1, -1, -1], 2, (300, 4))
        low, high = skill_share(chips - chips.mean(axis=1, keepdims=True)).ci95
        covered += low < 0.5 < high
    assert 0.91 < covered / 400 < 0.99


@pytest.mark.parametrize(
    ("over_random", "over_tips", "verdict"),
    [(1, 0, "Holds"), (1, -1, "Holds weakly"), (0.1, 0, "Not shown"), (-1, -1, "Fails")],
)
def test_verdicts_follow_the_intervals(over_random, over_tips, verdict):
    gain, versus = (Estimate(None, m, (m - 0.5, m + 0.5)) for m in (over_random, over_tips))
    effect = Effect(habits.BAD_CARDS, gain, {}, gain, versus, 0, Tally(), gain, 0)
    assert verdicts.on_habit(effect)[0] == verdict


def coin_game(name, wins, deals=1):
    """A meeting in which the player wins so many of 1,000 tosses."""
    ahead = chance_ahead(np.repeat([1, -1], [wins, 1000 - wins]))
    return Meeting(table_of(name)[0], ("agent", "tips"), deals, None, None, ahead)


@pytest.mark.parametrize(
    ("wins", "deals", "verdict"),
    [(600, 1, "Holds"), (750, 1, "Not shown"), (750, 4, "Holds"), (850, 1, "Fails")],
)
def test_the_verdict_on_chance_can_go_either_way(wins, deals, verdict):
    others = [coin_game("davoserjazz", 950), coin_game("fan_tan", 750)]
    meetings = [*others, coin_game("newmarket", wins, deals)]
    assert verdicts.on_chance(meetings, "newmarket")[0] == verdict


@pytest.mark.parametrize(
    ("confirmed", "verdict"), [(0, "Not shown"), (4, "Holds, rarely"), (5, "Holds")]
)
def test_only_confirmed_false_leads_count(confirmed, verdict):
    finds = [Find(None, rank < confirmed) for rank in range(10)]
    assert verdicts.on_false_leads(Hunt(1, 100, None, None, 10, finds, None))[0] == verdict
