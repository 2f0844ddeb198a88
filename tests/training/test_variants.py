"""One network under several sets of house rules."""

import signal
import warnings

import numpy as np
import pytest

import kortti
from kortti import KorttiError
from kortti_training import Interrupted, load_config, train

SMALL = {"threads": 1, "decisions": 4000, "network.width": 8, "ppo.tables": 32}
SMALL["evaluation"] = {"games": 4, "final_games": 4, "times": 1, "sample_game": False}
OH_HELL = SMALL | {
    "players": [3, 4],
    "threads": 2,
    "variants": [{"Target": 40}, {"hand-sizes": [3, 1]}, {"players": 3, "hand_sizes": [2, 5]}],
}
SEEN = []


def noting_reward(decisions):
    SEEN.append(decisions)
    return decisions.chips


def test_variants_share_their_part_of_each_player_count():
    config = load_config("oh_hell", OH_HELL | {"ppo.variant_share": 0.6})
    counts = config.table_counts(1007)
    assert [(r.num_players, r.house_rules(), count) for r, count in counts.items()] == [
        (3, {}, 201),
        (3, {"target": 40}, 101),
        (3, {"hand_sizes": (3, 1)}, 101),
        (3, {"hand_sizes": (2, 5)}, 101),
        (4, {}, 201),
        (4, {"target": 40}, 151),
        (4, {"hand_sizes": (3, 1)}, 151),
    ]


@pytest.mark.parametrize(
    ("variant", "cause"),
    [
        ({"taget": 40}, "did you mean 'target'"),
        ({"hand_sizes": [17]}, "hand_sizes must be"),
        ({"players": 5, "target": 40}, "a variant is for 5 players"),
        ({"num_players": 3}, "the key players"),
        ("target", "variants must be a valid dictionary"),
    ],
)
def test_a_wrong_variant_is_named(variant, cause):
    with pytest.raises(KorttiError, match=cause):
        load_config("oh_hell", OH_HELL | {"variants": [variant]})


@pytest.fixture(scope="module")
def oh_hell(tmp_path_factory):
    return train("oh_hell", tmp_path_factory.mktemp("variants") / "run", settings=OH_HELL)


def test_a_run_with_variants_resumes_exactly_and_keeps_them(oh_hell, tmp_path):
    with pytest.raises(Interrupted):
        train("oh_hell", tmp_path, settings=OH_HELL, on_status=lambda _: signal.raise_signal(15))
    with pytest.raises(KorttiError, match="has variants = "):
        train(tmp_path, resume=True, settings={"variants": []})
    resumed = train(tmp_path, resume=True).latest.weights
    assert all((resumed[name] == tensor).all() for name, tensor in oh_hell.latest.weights.items())


def test_an_option_that_was_varied_may_have_any_value(oh_hell):
    assert list(oh_hell.scores) == [3, 4]
    with warnings.catch_warnings(action="error"):
        kortti.load_policy(oh_hell.folder, kortti.env("oh_hell", target=99, hand_sizes=[6]))
    with pytest.warns(UserWarning, match="3, 4 players, not 5"):
        kortti.load_policy(oh_hell.folder, kortti.env("oh_hell", num_players=5))


def test_only_the_tables_of_a_match_get_credit_from_the_next_deal(tmp_path):
    settings = SMALL | {"variants": {"target": 100}}
    train("hearts", tmp_path, settings=settings | {"ppo.reward": noting_reward})
    in_match = np.concatenate([each.views["to_go"].any(axis=1) for each in SEEN])
    beyond = np.concatenate([np.broadcast_to(each.beyond, len(each)) for each in SEEN])
    assert beyond[in_match].any() and not in_match.all() and not beyond[~in_match].any()


def test_a_move_that_only_a_variant_offers_stays_open(tmp_path):
    result = train(
        "newmarket", tmp_path, settings=SMALL | {"players": 4, "variants": {"fouls": True}}
    )
    tables = kortti.batch_env("newmarket", 64, fouls=True)
    policy, plain = (kortti.load_policy(s, "newmarket") for s in (result.folder, "pretrained-0.2"))
    turn, more = tables.reset(seed=0), False
    for _ in range(8):
        more |= ((policy.probabilities(turn) > 0) & (plain.probabilities(turn) == 0)).any()
        turn = tables.step(plain(turn))
    assert more


def test_more_games_are_no_other_rules():
    with warnings.catch_warnings(action="error"):
        kortti.load_policy("pretrained", kortti.env("fan_tan", games=3))
    with pytest.warns(UserWarning, match="trained with the rule ace_low at False, not True: it"):
        kortti.load_policy("pretrained-0.2", kortti.env("fan_tan", games=3, ace_low=True))
