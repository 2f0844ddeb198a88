"""The order of the moves in every env, and the records that it allows.

What is expected is noted move by move from an AEC env without history, which skips no move.
"""

import copy
import pickle

import numpy as np
import pytest
from gymnasium.wrappers.vector import RecordEpisodeStatistics
from pettingzoo.test import api_test

import kortti
from gym.helpers import assert_same, episode, highest, lowest, make, make_vec, random_actions
from kortti import KorttiError, records
from kortti.adapters.masked import MaskInObservation

SETTINGS = [
    ("fan_tan", {"num_players": 3, "games": 2}),
    ("fan_tan", {"num_players": 7, "games": 2}),
    ("newmarket", {"num_players": 5}),
]
every_setting = pytest.mark.parametrize(("game", "options"), SETTINGS)


class Scribe:
    def __init__(self, game, options, seed):
        self.env = kortti.env(game, **options)
        self.begin(seed)

    def begin(self, seed=None):
        self.env.reset(seed=seed)
        self.moves = []

    @property
    def seat(self):
        return int(self.env.agent_selection[-1])

    @property
    def is_over(self):
        return self.env.last()[2]

    def deals_left(self):
        return self.env.game.layout.decode(self.env.last()[0]["observation"])["deals_left"]

    def play(self, action, skip_forced):
        self.moves.append((self.seat, action))
        deals_left = self.deals_left()
        self.env.step(action)
        if self.deals_left() != deals_left:
            self.moves = []
        if skip_forced and (seen := self.env.last()[0])["action_mask"].sum() == 1:
            self.play(lowest(seen), skip_forced)

    def seen_by(self, observer):
        rows = [((seat - observer) % self.env.rules.num_players, a) for seat, a in self.moves]
        rows += [(-1, -1)] * (self.env.game.longest_deal - len(rows))
        return self.env.observe(f"player_{observer}") | {"history": np.array(rows, np.int8)}


@every_setting
@pytest.mark.parametrize("skip_forced", [False, True])
def test_every_seat_of_an_aec_env(game, options, skip_forced):
    env = kortti.env(game, history=True, skip_forced=skip_forced, **options)
    env.reset(seed=1)
    scribe, rng = Scribe(game, options, 1), np.random.default_rng(0)
    while not scribe.is_over:
        action = int(random_actions(env.last()[0]["action_mask"], rng))
        env.step(action)
        scribe.play(action, skip_forced)
        for seat, agent in enumerate(env.agents):
            assert_same(env.observe(agent), scribe.seen_by(seat))
    assert records.record_of(env) == records.record_of(scribe.env)


@pytest.mark.filterwarnings("ignore")
def test_pettingzoos_own_checks():
    api_test(kortti.env("fan_tan", history=True), num_cycles=20)


@every_setting
@pytest.mark.parametrize(("skip_forced", "threads"), [(False, 1), (True, 2)])
def test_a_batch_and_its_records(game, options, skip_forced, threads):
    tables = kortti.batch_env(
        game, 2, history=True, skip_forced=skip_forced, threads=threads, **options
    )
    scribes, rng = [Scribe(game, options, 6 + row) for row in range(2)], np.random.default_rng(0)
    turn, ended = tables.reset(seed=3), 0
    while ended < 4:
        actions = random_actions(turn.action_mask, rng)
        observation, mask, _, _, done = turn = tables.step(actions)
        for row, scribe in enumerate(scribes):
            scribe.play(int(actions[row]), skip_forced)
            if done[row]:
                last = records.record_of(tables, table=row, previous=True)
                assert last.finished and last == records.record_of(scribe.env)
                scribe.begin()
                ended += 1
            seen = {"observation": observation[row], "action_mask": mask[row]}
            assert_same(seen | {"history": turn.history[row]}, scribe.seen_by(scribe.seat))
            if rng.random() < 0.05:
                assert records.record_of(tables, table=row) == records.record_of(scribe.env)


@every_setting
def test_the_learner_and_its_opponents_in_gymnasium(game, options):
    scribe, asked = Scribe(game, options, 4), []

    def answer(seen):
        while (expected := scribe.seen_by(scribe.seat))["action_mask"].sum() == 1:
            if scribe.seat == 0 and 0 not in asked:
                break  # The learner's first move is a step even if it is forced.
            scribe.play(lowest(expected), skip_forced=False)
        assert_same(seen, expected)
        asked.append(scribe.seat)
        scribe.play(highest(seen), skip_forced=0 in asked)
        return highest(seen)

    answer.history = True
    env = MaskInObservation(make(game, opponents=answer, history=True, dtype="int8", **options))
    (seen, _), terminated = env.reset(seed=4), False
    while not terminated:
        assert seen in env.observation_space
        seen, _, terminated, _, _ = env.step(answer(seen))
    assert 0 in asked and len(set(asked)) >= 3
    assert records.record_of(env) == records.record_of(scribe.env)
    env.unwrapped.opponents = "tips"
    env.reset()
    assert records.record_of(env, previous=True) == records.record_of(scribe.env)


def test_only_the_opponents_that_ask_for_it_get_it():
    keys = {True: set(), False: set()}

    def opponent(history):
        def play(seen):
            keys[history].update(seen)
            return highest(seen)

        play.history = history
        return play

    env = make("fan_tan", opponents=[opponent(True), opponent(False), "tips"])
    assert episode(env, 0) == episode(make("fan_tan", opponents=[highest, highest, "tips"]), 0)
    assert keys[True] - keys[False] == {"history"}


def test_swapping_unseen_cards_changes_nothing():
    hands = [list(range(seat, 52, 4)) for seat in range(4)]
    swapped = copy.deepcopy(hands)
    swapped[1][0], swapped[2][0] = hands[2][0], hands[1][0]  # 3♣ and 4♣, which stay unplayed.
    envs = [kortti.env("fan_tan", history=True) for _ in range(2)]
    for env, deal in zip(envs, (hands, swapped), strict=True):
        env.reset(options={"dealer": 0, "hands": [deal]})
    for _ in range(12):
        action = highest(envs[0].last()[0])
        for env in envs:
            env.step(action)
        assert_same(*(env.observe("player_0") for env in envs))
    assert (envs[0].observe("player_0")["history"][:12] >= 0).all()


def as_ray_copies(env):
    buffers = []
    data = pickle.dumps(env, protocol=5, buffer_callback=buffers.append)
    return pickle.loads(data, buffers=[bytes(buffer.raw()) for buffer in buffers])


@pytest.mark.parametrize("clone", [copy.deepcopy, as_ray_copies])
def test_copies_keep_their_histories_and_records(clone):
    tables, envs = (
        kortti.batch_env("fan_tan", 2, history=True),
        make_vec("fan_tan", 2, history=True),
    )
    turn, infos = tables.reset(seed=0), envs.reset(seed=0)[1]
    for _ in range(70):
        twins, actions = (clone(tables), clone(envs)), turn.action_mask.argmax(axis=1)
        turn = tables.step(actions)
        assert np.array_equal(twins[0].step(actions).history, clone(turn).history)
        result = envs.step(actions := infos["action_mask"].argmax(axis=1))
        assert_same(twins[1].step(actions), result)
        infos = result[4]
    for env, twin in zip((tables, envs), twins, strict=True):
        for previous in (False, True):
            one, other = (records.record_of(e, table=1, previous=previous) for e in (env, twin))
            assert one == other


@pytest.mark.parametrize("mode", ["vector_entry_point", "sync"])
def test_a_vector_envs_record_keeps_its_script_after_a_reset(mode):
    envs = make_vec("fan_tan", 3, history=True, games=2, vectorization_mode=mode)
    envs, single = RecordEpisodeStatistics(envs), make("fan_tan", history=True, games=2)
    options = {"dealer": 2, "hands": [None, [list(range(seat, 52, 4)) for seat in range(4)]]}
    infos, over = envs.reset(seed=0, options=options)[1], False
    single.reset(seed=2, options=options)
    while not over:
        assert records.record_of(envs, table=2) == records.record_of(single)
        infos = envs.step(actions := infos["action_mask"].argmax(axis=1))[4]
        over = single.step(actions[2])[2]
    if mode == "sync":
        envs.reset()
    last = records.record_of(envs, table=2, previous=True)
    assert last == records.record_of(single) and last.deals[1].hands[1] == tuple(range(1, 52, 4))


@pytest.mark.parametrize(
    ("maker", "arguments", "message"),
    [
        (lambda: kortti.batch_env("fan_tan", 2), {}, "history=True"),
        (lambda: make("fan_tan"), {}, "history=True"),
        (lambda: make_vec("fan_tan", 2), {}, "history=True"),
        (lambda: make_vec("fan_tan", 2, history=True), {"table": 2}, "table must be .* 0 to 1"),
        (lambda: make("fan_tan", history=True), {"previous": True}, "no previous episode"),
        (lambda: kortti.env("fan_tan"), {"previous": True}, "no previous episode"),
    ],
)
def test_a_record_that_cannot_be_taken(maker, arguments, message):
    env = maker()
    env.reset(seed=0)
    with pytest.raises(KorttiError, match=message):
        records.record_of(env, **arguments)
