"""A stored agent under house rules that it was not trained for."""

import numpy as np
import pytest

import kortti
from kortti import KorttiError, load_policy
from kortti_app.session import Session
from kortti_training import evaluate

pytestmark = pytest.mark.filterwarnings("ignore:.*was trained with")


def turns(game, steps, **rules):
    tables = kortti.batch_env(game, 32, skip_forced=True, **rules)
    turn, random = tables.reset(seed=0), kortti.load_policy("random", game, seed=0)
    for _ in range(steps):
        yield turn
        turn = tables.step(random(turn))


@pytest.mark.parametrize("spec", ["pretrained-0.2", "pretrained-0.2:sample"])
def test_it_makes_no_false_lead_that_its_training_never_offered(spec):
    policy, offered = load_policy(spec, "newmarket", seed=0), 0
    for turn in turns("newmarket", 20, fouls=True):
        by_suit = turn.action_mask[:, :52].reshape(-1, 4, 13)
        is_false = (by_suit.cumsum(axis=2) * by_suit > 1).reshape(-1, 52)
        offered += is_false.sum()
        assert not is_false[np.arange(32), policy(turn)].any()
        shares = policy.probabilities(turn)
        assert not shares[:, :52][is_false].any() and np.allclose(shares.sum(axis=1), 1)
    assert offered > 1000


@pytest.mark.parametrize("spec", ["pretrained-0.2", "pretrained"])
def test_fouls_cost_an_agent_nothing(spec):
    score = evaluate("newmarket", spec, games=4000, fouls=True)
    assert score.ci95[0] > 3


def test_think_rates_false_leads_and_reads_those_of_others():
    env = kortti.env("newmarket", fouls=True, skip_forced=True)
    env.reset(seed=0)
    for _ in range(4):
        env.step(np.flatnonzero(env.last()[0]["action_mask"])[-1])
    assert env.tables.array["false_leads"][0]
    seen = env.last()[0]
    rated = dict(load_policy("think:16", env, seed=0).ranked_moves(seen))
    assert sorted(rated) == np.flatnonzero(seen["action_mask"]).tolist()
    assert np.isfinite(list(rated.values())).all()


@pytest.mark.parametrize(
    ("game", "rules", "has_value"),
    [
        ("fan_tan", {"payout": (1, 5)}, False),
        ("fan_tan", {"payout": (2, 1)}, False),
        ("fan_tan", {"payout": (4, 2), "num_players": 5}, True),
        ("fan_tan", {"ace_low": True}, True),
        ("davoserjazz", {"deals": (6,)}, False),
        ("davoserjazz", {"deals": (4, 6), "payout": (1, 5)}, True),  # Tricks come first.
        ("newmarket", {"fouls": True}, True),
        ("gin_rummy", {"knock_card": 4}, True),
        ("gin_rummy", {"gin_bonus": 100}, False),
    ],
)
def test_it_gives_a_value_only_where_chips_move_as_in_its_training(game, rules, has_value):
    policy, [turn] = load_policy("pretrained", game), turns(game, 1, **rules)
    if has_value:
        assert np.isfinite(policy.value(turn)).all()
    else:
        with pytest.raises(KorttiError, match="other payouts"):
            policy.value(turn)


@pytest.mark.parametrize(("rules", "adviser"), [({}, "pretrained"), ({"payout": (1, 5)}, "think")])
def test_a_hint_is_for_the_payouts_in_play(rules, adviser):
    env = kortti.env("fan_tan", **rules)
    session = Session(env.game, env.rules, ["human", *["pretrained"] * 3], seed=4)
    while (move := session.automatic_move()) is not None:
        session.play(move)
    assert session.hint().adviser == adviser
