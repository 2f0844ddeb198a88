"""Draws, passes and secrets: what the log holds, who sees it, and what is sampled from it."""

import json
import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kortti
from games import bidding, board, euchre, medley, stocks
from games.board import Way
from kortti import KorttiError, parse_card, records
from kortti.testing import check_game
from promises.release import SAMPLES

HANDS = ["9C TC JC QC KC", "9D TD JD QD KD", "9H TH JH QH KH", "9S TS JS QS KS"]
SEEDED = settings(max_examples=25, derandomize=True, deadline=None, database=None)


def field(env, name, agent=None):
    return env.game.layout.decode(env.observe(agent or env.agent_selection))[name]


def played(game, seed, moves=10**6, **options):
    env, random = (
        kortti.env(game, history=True, render_mode="ansi", **options),
        np.random.default_rng(seed),
    )
    env.reset(seed=seed)
    while moves and not any(env.terminations.values()):
        env.step(random.choice(np.flatnonzero(env.last()[0]["action_mask"])))
        moves -= 1
    return env


def scripted_euchre(*moves, turned="AD"):
    env = kortti.env(euchre.GAME, history=True)
    env.reset(seed=0, options={"dealer": 3, "hands": [HANDS], "draws": [[turned]]})
    for move in moves:
        env.step(env.game.parse_move(move))
    return env


@pytest.mark.parametrize("way", [Way.TURNED, Way.ASIDE], ids=lambda way: way.name)
def test_every_deal_of_leduc_comes_up_as_often(way):
    tables = kortti.batch_env(board.GAME, 12_000, way=int(way))
    boards = tables.reset(seed=0).observation[:, board.LAYOUT.slices["board"]].argmax(axis=1)
    deals = Counter(zip(*tables.hands().argmax(axis=2).T, boards, strict=True))
    assert len(deals) == 120 and all(len({*deal}) == 3 for deal in deals)
    assert sum((times - 100) ** 2 / 100 for times in deals.values()) < 180  # χ² of 119 degrees.


@pytest.mark.parametrize(("way", "moves"), [(Way.DISCARDS, 2), (Way.WIDOW, 1)])
def test_a_draw_is_never_a_discard(way, moves):
    tables = kortti.batch_env(board.GAME, 500, way=int(way))
    turn = tables.reset(seed=0)
    dealt = tables.hands().any(axis=1)
    for _ in range(moves):
        turn = tables.step(turn.action_mask.argmax(axis=1))
    boards = turn.observation[:, board.LAYOUT.slices["board"]]
    assert (boards.sum(axis=1) == 1).all() and not (boards & dealt).any()


def test_a_hidden_card_that_is_shuffled_in_stays_hidden():
    env, seen = kortti.env(board.GAME, way=int(Way.BACK)), []
    for card in ("JH", "KS"):
        env.reset(options={"dealer": 1, "hands": [["JH", "QH"]], "draws": [["KS"]]})
        env.step(parse_card(card))
        seen.append(env.last()[0]["observation"].tolist())
    assert seen[0] == seen[1]


def test_card_aside_alone_refills_its_stock_and_may_be_called_in_observe():
    env = played(stocks.SWAP, 0, 15)
    assert field(env, "hand_sizes")[:2] == [5, 5]
    again = records.restore_env(records.record_of(env), seed=1)
    assert field(again, "opening") == field(env, "opening") is not None


def test_deals_are_found_where_the_moves_leave_few_open():
    for seed in range(10):
        env = played(stocks.FISH, seed, 35)
        assert kortti.card_chances(env.last()[0], env, infer=None, n=4)[1:].sum() == sum(
            field(env, "hand_sizes")[1:]
        )


def test_a_script_and_a_record_name_the_turned_card():
    env = scripted_euchre("order")
    assert field(env, "turned") == parse_card("AD")
    for agent in env.agents:
        assert env.observe(agent)["history"][0, 1] == parse_card("AD")
        assert parse_card("AD") not in field(env, "unseen", agent)
        assert env.observation_space(agent).contains(env.observe(agent))
    text = records.record_to_json(records.record_of(env))
    assert json.loads(text)["deals"][0]["draws"] == ["AD"]
    assert field(records.restore_env(records.record_from_json(text), 5), "turned") == parse_card(
        "AD"
    )
    for wrong in ('"draws": []', '"draws": ["AD", "AS"]'):
        with pytest.raises(KorttiError, match="deal 1: its draws must be the 1 card that came"):
            records.record_from_json(text.replace('"draws": ["AD"]', wrong))


def test_shuffled_hands_leave_the_scripted_draws_in_the_stock():
    tables = kortti.batch_env(euchre.GAME, 50)
    turn = tables.reset(seed=0, options={"draws": ["JS"]})
    assert turn.observation[:, euchre.LAYOUT.slices["turned"]][:, parse_card("JS")].all()


@pytest.mark.parametrize(
    ("game", "options", "error"),
    [
        ("small_euchre", {"hands": [HANDS], "draws": [["9C"]]}, "9C is both dealt and drawn"),
        ("small_euchre", {"draws": [["2C"]]}, "deal 1: the draw 2C is not in the pack"),
        ("small_euchre", {"draws": [["AC", "AC"]]}, "AC is drawn twice"),
        ("small_euchre", {"draws": ["AC", "AD"]}, "draws gives 2 deals"),
        ("small_euchre", {"draws": ["AC AD AH AS KS"]}, "too few cards for the hands"),
        ("fan_tan", {"draws": [["AC"]]}, "fan_tan_v0 draws no cards"),
        ("medley", {"hands": [None, ["2C 3C 4C", "5C 6C 7C", "8C 9C 2D"]]}, "deal 2: .* get 4"),
    ],
)
def test_impossible_scripts_are_refused(game, options, error):
    with pytest.raises(KorttiError, match=error):
        kortti.env(game).reset(options=options)


def test_a_scripted_draw_that_is_not_in_a_refilled_stock_is_an_error():
    env = kortti.env(medley.GAME)
    env.reset(options={"hands": [["2C 3C 4C", "5C 6C 7C", "8C 9C 2D"]], "draws": [["2C"]]})
    with pytest.raises(KorttiError, match="draw 1 was not in the stock"):
        for _ in range(7):
            env.step(env.last()[0]["action_mask"].argmax())


def test_a_record_that_rests_on_the_hash_replays_and_then_names_its_cards():
    record = records.load_record(SAMPLES / "record-v2-hashed.json")  # Its result is checked.
    assert record.game is bidding.GAME and record.finished and len(record.draws) == 2
    assert records.record_from_json(records.record_to_json(record)) == record
    assert tuple(records.restore_env(record, seed=9).chips) == record.chips


def test_the_sample_record_of_version_3():
    record = records.load_record(SAMPLES / "record-v3.json")
    assert record.game is medley.GAME and record.finished and len(record.draws[0]) == 9


def test_bowers_and_a_seat_that_sits_out():
    env = scripted_euchre("pass", "alone", "9S", "9C")
    assert env.agent_selection == "player_1"
    env.step(parse_card("JD"))
    assert field(env, "trumps") == sorted(map(parse_card, "9D TD JD QD KD AD JH".split()))  # noqa: SIM905
    env.step(parse_card("JH"))
    env.step(parse_card("9D"))  # Its partner, the dealer, sits out, and the right bower has won.
    assert field(env, "suit_led") == 1 and env.agent_selection == "player_2"
    env = scripted_euchre("pass", "order", "9S", "9C", "9D", "9H", "TS", "KD")
    assert np.flatnonzero(env.last()[0]["action_mask"]).tolist() == [parse_card("JH")]
    env.step(parse_card("JH"))
    env.step(parse_card("AD"))
    assert field(env, "best_card") == parse_card("JH")


def test_samples_agree_with_what_the_dealer_and_the_others_saw():
    env, taken, discard = scripted_euchre("order", "9S"), parse_card("AD"), parse_card("9S")
    others = kortti.determinize(env.last()[0], env, 600)[0].hands()
    assert not others[:, :3, taken].any()
    assert others[:, 3, taken].mean() == pytest.approx(5 / 6, abs=0.05)  # Or he discarded it.
    for move in ("9C", "9D", "9H"):
        env.step(parse_card(move))
    whole = env.last()[0]
    for seen in (whole, dict(whole), pickle.loads(pickle.dumps(whole))):
        tables, turn = kortti.determinize(seen, env, 200)
        hands = tables.hands()
        assert hands[:, 0, taken].all() and not hands[:, :, discard].any()
        assert not hands[:, 2:, :13].any()  # They showed that they have no clubs.
        assert (turn.player == 0).all() and len(np.unique(hands, axis=0)) > 150


def test_a_game_that_moves_cards_by_itself_is_sampled_as_well():
    env = kortti.env(board.GAME, way=int(Way.DIRECT))
    env.reset(options={"dealer": 1, "hands": [["JH", "QH"]], "draws": [["KS"]]})
    env.step(parse_card("JH"))
    chances = kortti.card_chances(env.last()[0], env, infer=None, n=800)
    assert chances[1, parse_card("KS")] == pytest.approx(0.5, abs=0.06)
    env.step(board.STAY)
    assert not kortti.card_chances(env.last()[0], env, infer=None)[:, parse_card("JH")].any()


def test_an_observation_without_its_opening_must_fit_a_fresh_one():
    env = played(medley.GAME, 0, 20)
    assert any(env.chips) and kortti.determinize(env.last()[0], env, 4)
    with pytest.raises(KorttiError, match="pass the observation on whole"):
        kortti.determinize(dict(env.last()[0]), env, 4)


@SEEDED
@given(st.integers(0, 2**32), st.integers(0, 60))
def test_replaying_the_log_gives_the_table(seed, moves):
    env = played(medley.GAME, seed, moves)
    text = records.record_to_json(records.record_of(env))
    again = records.restore_env(records.record_from_json(text), seed + 1, "ansi", history=True)
    assert (again.state() == env.state()).all() and again.render() == env.render()
    for agent in env.possible_agents:
        assert shown(again, agent)[:3] == shown(env, agent)[:3]


def shown(env, agent):
    seen, env.render_seat = env.observe(agent), int(agent[-1])
    text, env.render_seat = env.render(), None
    return [*(seen[key].tolist() for key in sorted(seen)), seen.opening.tolist(), text]


@SEEDED
@given(
    st.integers(0, 2**32), st.integers(0, 14), st.integers(0, 2), st.randoms(use_true_random=False)
)
def test_what_a_seat_has_not_seen_changes_nothing_that_it_is_shown(seed, moves, seat, random):
    env, agent = played(medley.GAME, seed, moves), f"player_{seat}"
    record, history = records.record_of(env), env.observe(agent)["history"]
    (hands, made), draws = record.deals[0], (record.draws or [()])[0]
    unseen = sorted({*kortti.kit.members(env.rules.pack)} - {*hands[seat], *history[:, 1].tolist()})
    names = dict(zip(unseen, random.sample(unseen, len(unseen)), strict=True))
    if moves < medley.SEATS:  # The other seats' bids are still secret.
        made = [
            bid if (record.dealer + 1 + n) % 3 == seat else random.randrange(52, 116)
            for n, bid in enumerate(made)
        ]

    def renamed(cards):
        return [names.get(card, card) for card in cards]

    other = kortti.env(medley.GAME, history=True, render_mode="ansi")
    script = {
        "dealer": record.dealer,
        "hands": [list(map(renamed, hands))],
        "draws": [renamed(draws)],
    }
    other.reset(seed=seed + 1, options=script)
    for move in renamed(made):
        other.step(move)
    shows = [
        each.observe(agent)["history"][each.observe(agent)["history"][:, 0] >= 32]
        for each in (env, other)
    ]
    if (shows[0] == shows[1]).all():  # The card that a seat shows is its lowest.
        assert shown(other, agent) == shown(env, agent)


@SEEDED
@given(st.integers(0, 2**32), st.integers(0, 29))
def test_every_sample_shows_the_seat_what_it_saw(seed, moves):
    env = played(medley.GAME, seed, moves, target=100)
    seen = env.last()[0]
    tables, turn = kortti.determinize(
        seen, env, 16, seed, infer="random" if seed % 4 == 0 else None
    )
    assert (turn.observation == seen["observation"]).all() and (
        turn.history == seen["history"]
    ).all()
    assert (tables.hands().sum(axis=2) == field(env, "hand_sizes")[:3]).all()


def test_secrets_passes_and_draws_in_the_history():
    env = played(medley.GAME, 0, 2)
    assert env.last()[0]["history"][:3].tolist() == [[1, -1], [2, -1], [-1, -1]]
    env = played(medley.GAME, 0, 7)
    history = env.last()[0]["history"].tolist()
    assert all(move >= 52 for _, move in history[:3])
    received = {actor - 24: card for actor, card in history if 24 <= actor < 32}
    assert received[2] == -1 and received[0] in field(env, "hand")
    assert received[1] in field(env, "known")[1]
    assert [row for row in history if 16 <= row[0] < 24] == [[18, -1]]


def test_all_64_actions_hands_by_deal_and_a_target():
    env = played(medley.GAME, 0, 0)
    assert np.flatnonzero(env.last()[0]["action_mask"]).tolist() == list(range(52, 116))
    env.step(115)
    assert records.record_of(env).deals[0].moves == (115,)
    record = records.record_of(played(medley.GAME, 0))
    assert 2 < len(record.deals) < 20 and max(record.chips) >= 12
    assert [len(deal.hands[0]) for deal in record.deals[:3]] == [3, 4, 3]
    assert (kortti.random_playouts(medley.GAME, 20, seed=0).chips.max(axis=1) >= 12).all()
    with pytest.raises(KorttiError, match="up to 64 names"):
        kortti.Game(
            name="x",
            rules=medley,
            options=medley.MedleyRules,
            observation=medley,
            actions=[f"bid {n}" for n in range(65)],
        )


def test_a_batch_gives_the_true_hands_and_states():
    tables = kortti.batch_env(euchre.GAME, 3)
    turn, env = tables.reset(seed=1), kortti.env(euchre.GAME)
    env.reset(seed=5)
    assert (tables.state()[2] == env.state()).all()
    assert (tables.hands()[:, 0] == turn.observation[:, euchre.LAYOUT.slices["hand"]]).all()
    assert tables.hands().shape == (3, 4, 52) and tables.hands().sum(axis=1).max() == 1


@pytest.mark.parametrize("game", [euchre.GAME, medley.GAME], ids=str)
def test_sound_games_pass_the_checks(game):
    check_game(game, moves=100, isolated=False)


@pytest.mark.parametrize(
    "way", [Way.TURNED, Way.ASIDE, Way.DIRECT, Way.BACK], ids=lambda way: way.name
)
def test_sound_draws_pass_the_checks(way):
    check_game(board.GAME, moves=40, isolated=False, way=int(way))


@pytest.mark.parametrize(
    ("way", "fault"),
    [
        (Way.HASHED, "view.board shows a card that the hidden hands decide"),
        (Way.DRAW_LEAKS, "view.extra leaks a hidden draw or move"),
        (Way.BID_LEAKS, "view.extra leaks a hidden draw or move"),
        (Way.OUT, "is on turn, and sits out"),
    ],
    ids=lambda each: getattr(each, "name", ""),
)
def test_a_leak_is_named(way, fault):
    with pytest.raises(KorttiError, match=fault):
        check_game(board.GAME, moves=100, isolated=False, way=int(way))
