"""The six classics: their rules beside OpenSpiel's, their matches, and all that a game gets."""

import ast
import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import kortti
from kortti import KorttiError, card_name, kit, records
from kortti.testing import check_game
from kortti_app.analysis import advise, read_story, review
from kortti_app.cli import app
from kortti_training import evaluate, load_config

POKERS, PLAYED = ["kuhn_poker", "leduc_poker"], ["hearts", "oh_hell", "spades", "gin_rummy"]
ROOT = Path(__file__).parents[2]
RARE = {
    "kuhn_poker": ["folds"],
    "leduc_poker": ["folds", "shared pots"],
    "hearts": ["moon shots"],
    "oh_hell": ["bids barred"],
    "spades": ["nils made", "nils lost"],
    "gin_rummy": ["gins", "knocks", "undercuts", "walls", "deals with lay-offs"],
}


def fields(env, agent=None):
    return env.game.layout.decode(env.observe(agent or env.agent_selection))


def deal_ends(env, spec="tips", seed=0):
    """Plays an episode, and gives the chips after each deal."""
    policy = kortti.load_policy(spec, env, seed=0)
    env.reset(seed=seed)
    while not env.terminations[env.agent_selection]:
        env.step(policy(env.last()[0]))
    steps = records.steps_of(records.record_of(env))
    return np.array([s.after["chips"][: env.rules.num_players] for s in steps if s.ends_deal])


def play(env, moves):
    for move in moves:
        env.step(env.game.parse_move(move))


@pytest.mark.parametrize("name", RARE)
def test_openspiel_agrees_move_by_move(name):
    pytest.importorskip("pyspiel")
    from benchmarks.referee import REFEREES, refereed

    seen = refereed(REFEREES[name], 200)
    assert seen["games"] == 200 and all(seen[ending] for ending in RARE[name])


def test_the_referee_notices_a_wrong_rule(monkeypatch):
    pytest.importorskip("pyspiel")
    from benchmarks.referee import REFEREES, Disagreement, refereed
    from kortti.adapters.openspiel.twins import TWINS

    other = replace(TWINS["hearts_v1"], name=lambda table: "hearts(qs_breaks_hearts=false)")
    monkeypatch.setitem(TWINS, "hearts_v1", other)
    with pytest.raises(Disagreement, match="the legal moves"):
        refereed(REFEREES["hearts"], 50)


@pytest.mark.parametrize("name", POKERS)
def test_the_whole_tree_is_openspiels(name):
    pyspiel = pytest.importorskip("pyspiel")
    from open_spiel.python import policy
    from open_spiel.python.algorithms.exploitability import exploitability

    from kortti.adapters.openspiel import load_game

    def measures(game):
        uniform = policy.TabularPolicy(game)
        return len(uniform.state_lookup), exploitability(game, uniform)

    assert measures(load_game(name)) == pytest.approx(measures(pyspiel.load_game(name)))


@pytest.mark.parametrize("name", RARE)
def test_it_is_sound_and_has_a_config(name):
    check_game(name, moves=150, isolated=False)
    assert load_config(name).game == kortti.find_game(name).id


@pytest.mark.parametrize("name", PLAYED)
def test_tips_beat_random_play(name):
    assert evaluate(name, "tips", "random", games=400).ci95[0] > 2


@pytest.mark.parametrize("name", RARE)
def test_a_deal_is_reviewed_and_advised(name):
    env = kortti.env(name, history=True, **{"passing": "left"} if name == "hearts" else {})
    policy, turns = kortti.load_policy("random", env, seed=1), []
    env.reset(seed=1)
    while not env.terminations[env.agent_selection]:
        turns += [env.last()[0]] * (env.agent_selection == "player_0")
        env.step(policy(env.last()[0]))
    record, turn = records.record_of(env), turns[min(len(turns) // 2, 6)]
    assert review(record, 0, effort=0.05).complete

    told, seen = [], set()
    for actor, value in turn["history"].tolist():  # A move, or a card that is new to the player.
        if 0 <= actor < 8 or (value >= 0 and value not in seen):
            told.append(env.game.move_name(value) if value >= 0 else "?")
        seen.add(value)
    if name == "hearts":
        told[12:15] = told[14:11:-1]  # The cards received, in any order.
    hand, dealer = [*map(card_name, record.deals[0].hands[0])], record.reset_options["dealer"]
    advice = advise(read_story(env.game, env.rules, hand, told, dealer=dealer), effort=0.05)
    assert sorted(each.move for each in advice.moves) == [*np.flatnonzero(turn["action_mask"])]


@pytest.mark.parametrize(
    ("name", "target", "point"),
    [("hearts", 100, -1), ("oh_hell", 50, 1), ("spades", 300, 1), ("gin_rummy", 100, 1)],
)
def test_a_match_ends_with_the_deal_in_which_someone_has_the_target(name, target, point):
    for seed in range(3):
        env = kortti.env(name, target=target, render_mode="ansi")
        best = (point * deal_ends(env, seed=seed)).max(axis=1)
        assert len(best) > 1 and best[-1] >= target > best[:-1].max()
        assert f"deal {len(best)}." in env.render()


def test_hearts_passes_left_right_across_and_not_at_all():
    env, ways = kortti.env("hearts", target=200), []
    deal_ends(env)
    for deal in range(5):
        steps = [s for s in records.steps_of(records.record_of(env)) if s.before["deal"] == deal]
        holders = steps[11].after["hands"] >> steps[0].move & 1
        ways.append((holders.argmax() - steps[0].seat) % 4 if holders.any() else 0)
    assert ways == [1, 3, 2, 0, 1]
    assert [len(deal_ends(kortti.env("hearts", passing=p))) for p in ("rotate", "hold")] == [4, 1]


def test_only_the_giver_and_the_receiver_see_a_passed_card():
    env = kortti.env("hearts", passing="left", render_mode="ansi")
    env.reset(options={"dealer": 3, "hands": [np.arange(52).reshape(4, 13).tolist()]})
    play(env, [1, 2, 3, 13, 14, 15])
    assert fields(env, "player_1")["received"] == []
    play(env, [26, 27, 28, 39, 40, 41])
    seen = fields(env, "player_1")
    assert (seen["passed"], seen["received"]) == ([13, 14, 15], [1, 2, 3])
    assert {26, 27, 28, 39} <= {*seen["unseen"]} and "got 3♣ 4♣ 5♣" in env.render()


def test_bags_carry_over_and_ten_cost_a_hundred():
    env = kortti.env("spades", target=500)
    suits = np.arange(52).reshape(4, 13).tolist()  # Seat 3 holds the spades.
    env.reset(options={"dealer": 3, "hands": [suits, suits]})
    totals = []
    for bids in ([0, 1, 1, 6], [1, 1, 6, 0]):
        play(env, [f"bid {tricks}" for tricks in bids])
        for _ in range(52):
            env.step(env.last()[0]["action_mask"].argmax())
        totals.append(env.chips)
    assert totals == [[90, 76, 90, 76], [180, 52, 180, 52]]
    assert fields(env, "player_1")["bags"] == [2, 0]


def test_oh_hell_deals_each_size_and_keeps_a_card_to_turn():
    env = kortti.env("oh_hell", num_players=5, hand_sizes=[2, 1, 10])
    deal_ends(env)
    assert [len(deal.hands[0]) for deal in records.record_of(env).deals] == [2, 1, 10]
    with pytest.raises(KorttiError, match=r"hand_sizes must be .* from 1 to 12"):
        kortti.env("oh_hell", hand_sizes=[13])


@pytest.mark.parametrize(
    ("knocker", "defender", "chips", "words"),
    [
        (
            "AC 2C 3C 8H 9H TH KC KD KS 4D",
            "5C 5D 5H 6H 7H KH QS JS 9S 2D",
            27,
            "off: 6♥ 7♥ K♥",
        ),
        ("AC 2C 3C 4C 8H 9H TH KC KD KS", "5C 5D 5H 6H 7H KH QS JS 9S 2D", 76, "deadwood 51"),
        ("AC 2C 3C 8H 9H TH KC KD KS 9D", "5C 5D 5H 6H 7H KH QS JS TS 2D", -32, "deadwood 2"),
    ],
    ids=["lay-offs", "gin", "undercut"],
)
def test_a_knock_is_melded_and_scored(knocker, defender, chips, words):
    env = kortti.env("gin_rummy", render_mode="ansi")
    hands = [[knocker.split(), defender.split()]]
    env.reset(options={"dealer": 1, "hands": hands, "draws": [["7S", "QD"]]})
    play(env, ["pass", "pass", "stock", "knock", "QD"])
    assert list(env.rewards.values()) == [chips, -chips] and words in env.render()


def test_the_guide_of_hearts_says_why_a_card_is_barred():
    env = kortti.env("hearts", passing="hold")
    hands = [[*range(12), 38], [*range(13, 25), 37], [12, *range(26, 37), 25], range(39, 52)]
    env.reset(options={"hands": [hands]})
    words = ["two of clubs", "first trick", "follow suit", "first trick", "not broken"]
    for move, barred, word in zip([0, 13, 12, 39, 25], [1, 37, 26, 49, 26], words, strict=True):
        assert word in env.game.guide.why_not(env.tables.array[0], barred)
        assert not env.last()[0]["action_mask"][barred]
        env.step(move)


@pytest.mark.parametrize(
    ("name", "typed", "told"),
    [
        ("spades", "nil", ["bid 0"]),
        ("oh_hell", "0", ["bid 0"]),
        ("leduc", "check", ["call"]),
        ("hearts", None, None),
    ],
)
def test_the_terminal_takes_a_players_words(name, typed, told, tmp_path):
    env = kortti.env(name)
    env.reset(seed=3)
    seat, told = env.agent_selection[-1], told or [*map(card_name, fields(env)["hand"][:3])]
    flags = [
        "--seed",
        "3",
        "--seat",
        seat,
        "--against",
        "random",
        "--record",
        str(tmp_path / "g.json"),
    ]
    CliRunner().invoke(app, ["play", name, *flags], f"{typed or ' '.join(told)}\nquit\n")
    moves = records.load_record(tmp_path / "g.json").deals[0].moves
    assert [*map(env.game.move_name, moves[: len(told)])] == told


def test_a_hopeless_match_of_spades_ends():
    ends = deal_ends(kortti.env("spades", target=500), "random").max(axis=1)
    assert ends[-1] <= -500 < ends[:-1].min()


def test_openspiel_takes_a_target_as_a_number():
    pyspiel = pytest.importorskip("pyspiel")
    from kortti.adapters import openspiel  # noqa: F401

    game = pyspiel.load_game("kortti_oh_hell(target=20,hand_sizes=[1])")
    assert (game.rules.target, pyspiel.load_game("kortti_oh_hell").rules.target) == (20, None)
    pyspiel.random_sim_test(game, num_sims=1, serialize=False, verbose=False)


def test_they_and_the_example_use_public_names_only():
    games, used = ROOT / "envs/kortti/games", set()
    files = [*games.glob("[!_]*.py"), *games.glob("gin_rummy/*.py")]
    for file in (*files, *ROOT.glob("examples/euchre/*/*.py")):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and "gin_rummy" not in (node.module or ""):
                used |= {(node.module or "", alias.name) for alias in node.names}
            elif isinstance(node, ast.Attribute):
                used.add((ast.unparse(node.value), node.attr))
                assert not node.attr.startswith("_") or node.attr.endswith("__")
    public = {"kortti": kortti.__all__, "kortti.kit": kit.__all__, "kit": kit.__all__}
    ours = {pair for pair in used if pair[0] in public or pair[0].startswith("kortti.")}
    assert ("kit", "follow_suit") in ours
    assert [pair for pair in ours if pair[1] not in public.get(pair[0], ())] == []


def test_a_users_hearts_keeps_its_name_and_one_game_loads_no_other(tmp_path):
    info = tmp_path / "kortti_hearts-0.1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: kortti-hearts\nVersion: 0.1.0\n")
    (info / "entry_points.txt").write_text("[kortti.games]\nhearts = kortti_hearts:GAME\n")
    program = """import json, sys, kortti
kortti.find_game("spades")
loaded = [name for name in sys.modules if name.startswith(("kortti.games.", "kortti_hearts"))]
print(json.dumps([loaded, *(kortti.find_game(name).id for name in ("hearts", "hearts_v1"))]))"""
    path = os.pathsep.join([str(tmp_path), str(ROOT / "tests/promises/0.2.0/hearts")])
    out = subprocess.check_output(
        [sys.executable, "-c", program], env=os.environ | {"PYTHONPATH": path}
    )
    assert json.loads(out) == [["kortti.games.spades"], "hearts_v0", "hearts_v1"]


def test_a_deal_is_found_in_which_the_very_highest_cards_were_passed():
    hands = [
        "TC AC 4D QD KD 4H JH AH 4S 6S 7S 9S JS",
        "4C 7C 9C KC 6D 7D 9D TD 5H 7H 9H QH 5S",
        "5C 6C 3D 5D 8D JD 6H KH 2S 8S QS KS AS",
        "2C 3C 8C JC QC 2D AD 2H 3H 8H TH 3S TS",
    ]
    moves = "AD 8C 3H JH QD AH 5H TD 7H AS QS KS 2C TC 9C 6C 4D 6D 5D 2D 4C 5C 3C AC JS 5S 2S TS"
    env, cards = kortti.env("hearts", passing="across"), [*map(card_name, range(52))]
    env.reset(seed=0, options={"dealer": 2, "hands": [hands]})
    for move in moves.split():
        env.step(cards.index(move))
    chances = kortti.card_chances(env.last()[0], env, None, n=4)
    assert (chances[2, [cards.index(passed) for passed in ("JH", "QD", "AH")]] == 1).all()


def test_a_deal_is_found_where_a_seat_discards_a_card_that_the_observer_passed_it():
    """Seat 1 throws the passed A♥ on a spade, so all the other spades must go to seat 2."""
    hands = [
        "7C 8C TC QC KC 5D 6D 9D AD TH QH AH AS",
        "2C 3C 3D 4D 7D 8D 4H 7H JH 2S 3S 6S TS",
        "5C 9C AC 2D KD 3H 5H 4S 5S 7S 9S JS KS",
        "4C 6C JC TD JD QD 2H 6H 8H 9H KH 8S QS",
    ]
    moves = (
        "2D 3H 5H QS KH QD AS AD AH 2S TS 6S 2C 9C JC QC QD AD KD JD 3C 5C 4C 7C 8C AS AC 6C "
        "KS 8S QS 3S 6S TD KH AH 7S 9H QH JH 9S 8H TH 7H 4S 6H"
    )
    env = kortti.env("hearts", passing="left")
    dealt = [list(map(kortti.parse_card, hand.split())) for hand in hands]
    env.reset(seed=0, options={"dealer": 1, "hands": [dealt]})
    for card in moves.split():
        env.step(kortti.parse_card(card))
    chances = kortti.card_chances(env.last()[0], env, infer=None, n=16)
    assert chances[2, list(map(kortti.parse_card, ["2S", "5S", "TS", "JS"]))].tolist() == [1] * 4
