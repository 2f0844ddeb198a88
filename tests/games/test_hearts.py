"""The example package: beside OpenSpiel's Hearts, and as a user of kortti.

HEARTS_GAMES=10000 plays that many random games beside OpenSpiel.
"""

import ast
import os
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import kortti
from kortti import kit
from kortti_training import evaluate

kortti_hearts = pytest.importorskip("kortti_hearts")

PENALTY_CARDS = {*range(26, 39), kortti.parse_card("QS")}


def in_openspiel(card):
    return 4 * (card % 13) + card // 13


def play_both(peer, env, hands, random, seen):
    state = peer.new_initial_state()
    state.apply_action(0)  # No passing.
    for card in np.transpose(hands).ravel():
        state.apply_action(in_openspiel(card))
    env.reset(options={"hands": [hands]})
    rewards, moves = np.zeros(4), []
    while not state.is_terminal():
        legal = np.flatnonzero(env.last()[0]["action_mask"]).tolist()
        assert env.agent_selection == f"player_{state.current_player()}"
        assert sorted(map(in_openspiel, legal)) == sorted(state.legal_actions())
        if not PENALTY_CARDS & set(moves) and set(legal) <= PENALTY_CARDS:
            seen["points on the first trick"] += len(moves) < 4
            seen["hearts led unbroken"] += len(moves) % 4 == 0 and max(legal) < 39
        moves.append(legal[random.integers(len(legal))])
        env.step(moves[-1])
        state.apply_action(in_openspiel(moves[-1]))
        rewards += list(env.rewards.values())
    assert all(env.terminations.values())
    assert rewards.tolist() == [score - 26 for score in state.returns()]
    seen["moon shots"] += int(rewards.sum() == -78)


def test_it_agrees_with_openspiel_move_by_move():
    peer = pytest.importorskip("pyspiel").load_game("hearts(pass_cards=false)")
    env, random = kortti_hearts.env(), np.random.default_rng(0)
    at_random, stacked = Counter(), Counter()
    for _ in range(int(os.environ.get("HEARTS_GAMES", 300))):
        play_both(peer, env, random.permutation(52).reshape(4, 13), random, at_random)
    for _ in range(200):  # Chance alone hardly ever deals a hand of little but penalty cards.
        odds = [random.random() + 0.95 * (card in PENALTY_CARDS) for card in range(52)]
        hands = np.roll(np.argsort(odds).reshape(4, 13), random.integers(4), axis=0)
        play_both(peer, env, hands, random, stacked)
    for _ in range(20):  # The ace of clubs takes the first trick, and leaves only hearts.
        hearts = random.permutation(range(26, 39)).tolist()
        rest = random.permutation([c for c in range(52) if c not in (12, *hearts[1:])]).tolist()
        play_both(peer, env, np.reshape([12, *hearts[1:], *rest], (4, 13)), random, stacked)
    print(f"Random deals: {dict(at_random)}. Stacked deals: {dict(stacked)}.")
    assert at_random["moon shots"] and len(+stacked) == 3


def test_it_uses_public_names_only():
    public = {"kortti": kortti.__all__, "kortti.kit": kit.__all__}
    used = set()
    for file in Path(kortti_hearts.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                used |= {(node.module, alias.name) for alias in node.names}
            elif isinstance(node, ast.Import):
                assert {alias.name for alias in node.names} == {"kortti"}
            elif isinstance(node, ast.Attribute):
                used.add((ast.unparse(node.value), node.attr))
    ours = {(module, name) for module, name in used if module.partition(".")[0] == "kortti"}
    assert ("kortti", "Game") in ours
    assert [pair for pair in ours if pair[1] not in public.get(pair[0], ())] == []


def test_its_tips_and_search_beat_random_play():
    assert kortti.find_game("Hearts") is kortti_hearts.GAME
    assert evaluate("hearts", "tips", "random", games=1000).mean > 2
    assert evaluate("hearts", "search:8", "random", games=200).mean > 2


def test_its_guide_says_why_a_card_is_barred():
    env = kortti_hearts.env()
    hands = [[*range(12), 38], [*range(13, 25), 37], [12, *range(26, 37), 25], range(39, 52)]
    env.reset(options={"hands": [hands]})
    reasons = []
    for move, barred in [(0, 1), (13, 37), (12, 26), (39, 49), (25, 26)]:
        reasons.append(kortti_hearts.GAME.guide.why_not(env.tables.array[0], barred))
        assert not env.last()[0]["action_mask"][barred]
        env.step(move)
    words = ["two of clubs", "first trick", "follow suit", "first trick", "not broken"]
    assert all(word in reason for word, reason in zip(words, reasons, strict=True))
