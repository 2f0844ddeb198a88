"""The general network, self-play for an equilibrium, exact exploitability and imitation."""

import json
import signal

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

import kortti
from games import bidding, board, euchre
from kortti import KorttiError, records
from kortti.engine.tables import Tables
from kortti.networks.architecture import NUMPY, Shape, forward
from kortti.networks.compiled_forward import compiled_experts
from kortti.support import memory
from kortti.testing.leaks import swapped
from kortti_app.cli import app
from kortti_training import Interrupted, evaluate, imitate, load_config, train
from kortti_training.evaluation.ladder import load_entrants
from kortti_training.ppo.models import initial_weights
from training.helpers import weights

QUICK = {"threads": 1, "evaluation": {"games": 8, "final_games": 8, "sample_game": False}}
SMALL = QUICK | {"ppo.tables": 64, "ppo.minibatches": 4, "evaluation.times": 1}


def exact(game, policy, *flags):
    arguments = ["exploit", game, str(policy), "--method", "exact", "--json", *flags]
    return json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)


def some_tables(game, moves, size=32, **rules):
    game = kortti.find_game(game)
    tables, policy = (
        Tables(game, game.options.from_options(rules), size),
        kortti.load_policy("random", game, 0),
    )
    tables.reset(0)
    for _ in range(moves):
        tables.move(rows := np.flatnonzero(tables.in_play), policy.choose_at(tables, rows))
    return tables


@pytest.fixture(scope="module")
def kuhn(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kuhn")
    (folder / "two.toml").write_text('game = "kuhn_poker"\ndecisions = 1e6\n')
    train(folder / "two.toml", folder / "run", settings=QUICK | {"ppo.tables": 2048})
    return folder / "run"


@pytest.fixture(scope="module")
def hearts(tmp_path_factory):
    settings = SMALL | {"decisions": 40_000, "rules.passing": "left"}
    return train("hearts", tmp_path_factory.mktemp("hearts") / "run", settings=settings).folder


def test_two_lines_give_a_mixed_policy_near_equilibrium(kuhn):
    mixed, pure = (exact("kuhn_poker", f"{kuhn}{suffix}")["mean"] for suffix in ("", ":greedy"))
    assert mixed < 0.04 and pure >= 1 / 6 - 1e-9
    logged = [line for line in (kuhn / "metrics.csv").read_text().split() if "exploitab" in line]
    assert min(float(line.split(",")[-1]) for line in logged) == pytest.approx(mixed, abs=1e-5)


def test_a_checkpoint_that_draws_repeats_by_its_seed_in_every_use(kuhn):
    turn = kortti.batch_env("kuhn_poker", 256).reset(seed=0)
    moves = [kortti.load_policy(kuhn, "kuhn_poker", seed)(turn).tolist() for seed in (1, 1, 2)]
    assert moves[0] == moves[1] != moves[2]
    assert len({evaluate("kuhn_poker", kuhn, kuhn, games=200, seed=3).mean for _ in "ab"}) == 1


@pytest.mark.parametrize("game", ["kuhn_poker", "leduc_poker"])
def test_exact_exploitability_is_openspiels(game, kuhn):
    pytest.importorskip("pyspiel")
    from open_spiel.python.algorithms.exploitability import exploitability
    from open_spiel.python.policy import TabularPolicy

    from kortti.adapters.openspiel import load_game

    spiel, spec = load_game(game), kuhn if game == "kuhn_poker" else "random"
    table, policy = TabularPolicy(spiel), kortti.load_policy(spec, game)
    table.action_probability_array[:] = [policy.probabilities(s.observe()) for s in table.states]
    found = exact(game, spec)
    assert found["mean"] == pytest.approx(exploitability(spiel, table))
    assert found["information_states"] == len(table.states)


def test_exact_exploitability_of_a_users_game():
    """Saving costs the saver's lead half a chip, and `random` saves half the time."""
    assert exact(board.GAME.name, "random")["gains"] == pytest.approx([0.25, 0.25])


@pytest.mark.parametrize(
    ("game", "spec", "words"),
    [("spades", "tips", "too large"), ("hearts", "tips", "too large"), ("kuhn", "search", "exact")],
)
def test_what_has_no_exact_answer_is_refused(game, spec, words):
    with pytest.raises(KorttiError, match=words):
        exact(game, spec)


@pytest.mark.parametrize("game", ["leduc_poker", "spades"])
def test_a_run_resumes_exactly(game, tmp_path):
    settings = SMALL | {"decisions": 2000 if game == "leduc_poker" else 12_000, "threads": 2}

    def stop(status):
        if status.progress > 0.3:
            signal.raise_signal(signal.SIGTERM)

    with pytest.raises(Interrupted):
        train(game, tmp_path / "a", settings=settings, on_status=stop)
    resumed, whole = (
        train(tmp_path / "a", resume=True),
        train(game, tmp_path / "b", settings=settings),
    )
    assert weights(resumed.latest) == weights(whole.latest)
    bests = [kortti.load_policy(run.best, game).checkpoint for run in (resumed, whole)]
    assert weights(bests[0]) == weights(bests[1])


def test_merged_decisions_need_little_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "_room", lambda: (2 * 10**9, "a small container"))
    brief = QUICK | {"decisions": 1, "network.width": 256}
    assert train("kuhn_poker", tmp_path / "merged", settings=brief).best.is_file()
    with pytest.raises(KorttiError, match="a small container has room for 2,000 MB"):
        train("kuhn_poker", tmp_path / "not", settings=brief | {"ppo.keep": 0.9})


def test_the_defaults_go_by_the_game_and_the_network():
    leduc, spades, fan_tan = map(load_config, ("leduc_poker", "spades", "fan_tan"))
    assert [c.network.kind for c in (leduc, spades, fan_tan)] == ["general", "general", "features"]
    assert [(c.draws, c.ppo.magnet > 0) for c in (leduc, spades)] == [(True, True), (False, False)]


@pytest.mark.parametrize(
    ("game", "architecture", "rules"),
    [
        ("gin_rummy", "general-1", {}),
        ("oh_hell", "general-1", {"num_players": 7}),
        ("davoserjazz", "general-1+features", {"num_players": 3}),
        (bidding.GAME.name, "general-1", {}),
        (euchre.GAME.name, "general-1", {}),
    ],
)
def test_playing_and_training_make_the_same_pass(game, architecture, rules):
    tables, shape = some_tables(game, 3, **rules), Shape(24, 1, architecture)
    given = initial_weights(tables.game, shape, np.random.default_rng(0))
    given = {name: 5 * array + 0.01 for name, array in given.items()}
    views, legal = tables.look(rows := np.flatnonzero(tables.in_play), history=True)
    expert = next(iter(compiled_experts(tables.game, shape, given).values()))
    inputs = expert.encoder(views, legal, rows := np.arange(len(rows)))
    for ours, theirs in zip(
        expert(views, legal, rows), forward(NUMPY, given, expert.encoder, 1, inputs), strict=True
    ):
        assert np.allclose(ours, theirs, rtol=1e-3, atol=1e-2) and np.ptp(ours) > 0


def test_beliefs_fit_what_the_seat_knows(hearts):
    tables = kortti.batch_env("hearts", 64, passing="left")
    policy, turn = kortti.load_policy(hearts, tables), tables.reset(seed=0)
    for _ in range(30):
        turn = tables.step(policy(turn))
    beliefs, hands = policy.beliefs(turn), tables.hands()
    assert beliefs.shape == (64, 4, 52) and (beliefs[:, 0] == hands[:, 0]).all()
    assert np.allclose(beliefs.sum(axis=1), hands.any(axis=1), atol=1e-4)
    assert np.allclose(beliefs.sum(axis=2), hands.sum(axis=2), atol=0.1)
    for row, flat in enumerate(turn.observation):
        seen = tables.game.layout.decode(flat)
        assert (beliefs[row, 1, seen["passed"]] == 1).all()
        assert not any(beliefs[row, seat, seen["lacks"][seat]].any() for seat in (1, 2, 3))
    with pytest.raises(KorttiError, match="no belief head"):
        kortti.load_policy("tips", tables).beliefs(turn)


def test_the_belief_head_learns_what_a_bet_says(kuhn):
    env, kings = kortti.env("kuhn_poker"), []
    policy = kortti.load_policy(kuhn, env)
    for move in ("pass", "bet"):
        env.reset(options={"hands": [[["KS"], ["QS"]]], "dealer": 1})
        env.step(env.game.parse_move(move))
        kings.append(policy.beliefs(env.last()[0])[1, kortti.parse_card("KS")])
    assert kings[1] > kings[0] + 0.15


def test_a_mixed_policy_refuses_arrays_without_the_moves(kuhn):
    turn = kortti.batch_env("kuhn_poker", 2).reset(seed=0)
    with pytest.raises(KorttiError, match="history"):
        kortti.load_policy(kuhn, "kuhn_poker")(turn.observation.copy(), turn.action_mask.copy())


def test_a_ladder_and_an_attack_take_the_mixed_policy(kuhn, tmp_path):
    game = kortti.find_game("kuhn_poker")
    entrants = load_entrants(game, game.options.from_options({}), [kuhn, "random"])
    assert entrants[-2].file.name == "best.safetensors"
    flags = ["--out", str(tmp_path / "a"), "--games", "20000", "--set", "decisions=1e5", "--json"]
    flags += ["--threads=1", "--set=evaluation.sample_game=false", "--set=evaluation.games=500"]
    flags += ["--set=ppo.minibatches=2", "--set=ppo.learning_rate=0.01"]
    found = CliRunner().invoke(app, ["exploit", "kuhn_poker", f"{kuhn}:greedy", *flags])
    most = exact("kuhn_poker", f"{kuhn}:greedy")["mean"]
    assert json.loads(found.stdout)["mean"] > 0.7 * most


def test_think_searches_with_the_belief_head(hearts):
    env = kortti.env("hearts", passing="left")
    env.reset(seed=0)
    think = kortti.load_policy(f"think:8:{hearts}", env, seed=0)
    for _ in range(15):
        env.step(think.player(env.last()[0]))
    assert think.sampler.beliefs is think.player.belief_head
    assert env.last()[0]["action_mask"][think(env.last()[0])]


class WithCritic(torch.nn.Module):
    def __init__(self, observation_size, num_actions):
        super().__init__()
        self.head, self.critic = (
            torch.nn.Linear(observation_size, num_actions + 1),
            torch.nn.Linear(4 * 52, 1),
        )
        torch.nn.init.zeros_(self.critic.weight)

    def forward(self, observation, action_mask):
        return self.head(observation)[:, 1:], self.head(observation)[:, 0]

    def luck(self, observation, hands):
        return self.critic(hands.flatten(1))[:, 0]


def checked_loss(batch):
    assert (batch.hands[:, 0] == batch.observation[:, :52].bool()).all() and batch.hands[:, 1].any()
    return -batch.chosen_log_probabilities.mean()


def test_hidden_cards_change_no_output_though_training_saw_them(hearts, tmp_path):
    own = SMALL | {"decisions": 3000, "network.kind": WithCritic, "ppo.loss": checked_loss}
    critical = train("hearts", tmp_path / "run", settings=own | {"rules.passing": "left"})
    assert critical.latest.weights["critic.weight"][0, 52:].any()
    tables, rows = some_tables("hearts", 21, 1, passing="left"), np.arange(1)
    seen = [tables.look(rows, True)]
    other = swapped(tables.array, tables.array["turn"][0], np.random.default_rng(0))
    assert (other["hands"] != tables.array["hands"]).any()
    tables.array[:] = other
    seen.append(tables.look(rows, True))
    for run in (hearts, critical.folder):
        policy = kortti.load_policy(run, "hearts", network=WithCritic)
        before, after = (policy.judge(*position, values=True) for position in seen)
        assert all(map(np.array_equal, before, after))


def test_a_policy_is_imitated_and_then_starts_a_run(tmp_path):
    settings = {"decisions": 150_000, "threads": 1, "network.width": 32}
    result = imitate("spades", ["tips"], tmp_path / "like", settings=settings)
    assert result.agreement > 0.6 and result.held_out > 1000
    assert evaluate("spades", tmp_path / "like", "random", games=200).mean > 50
    more = SMALL | {"decisions": 1, "start_from": tmp_path / "like"}
    assert train("spades", tmp_path / "run", settings=more).config.network.width == 32
    with pytest.raises(KorttiError, match="exists already"):
        imitate("spades", ["tips"], tmp_path / "like")


def recorded(game, seed):
    """Seat 0 plays its lowest move, and the others any."""
    env = kortti.env(game)
    policy = kortti.load_policy("random", env, seed)
    env.reset(seed=seed)
    while not env.terminations[env.agent_selection]:
        seen = env.last()[0]
        env.step(
            seen["action_mask"].argmax() if env.agent_selection == "player_0" else policy(seen)
        )
    return records.record_of(env, players=["Ann", *["random"] * (env.rules.num_players - 1)])


def test_a_player_in_records_is_imitated_and_a_bad_record_is_named(tmp_path):
    (folder := tmp_path / "games").mkdir()
    for seed in range(40):
        records.save_record(recorded("spades", seed), folder / f"{seed}.json")
    records.save_record(recorded("kuhn_poker", 0), folder / "other.json")
    (folder / "cut.json").write_text((folder / "0.json").read_text()[:99])
    flags = ["--out", str(tmp_path / "ann"), "--player", "ann", "--set", "decisions=2e4", "--json"]
    with pytest.warns(UserWarning, match="skipped") as caught:
        out = CliRunner().invoke(
            app, ["imitate", "spades", str(folder), *flags], catch_exceptions=False
        )
    result = json.loads(out.stdout)
    assert result["skipped"] == [str(folder / name) for name in ("cut.json", "other.json")]
    assert all(name in str(w.message) for name, w in zip(result["skipped"], caught, strict=True))
    assert result["agreement"] > 0.85


def test_imitation_names_what_it_cannot_use(tmp_path):
    records.save_record(recorded("spades", 0), record := tmp_path / "a.json")
    for sources, more, words in [
        ([record], {"players": ["Ann", "Bobb"]}, "no seat is labelled 'Bobb'.*ann, random"),
        ([record, tmp_path / "missing"], {}, "missing does not exist"),
        ([record], {"settings": {"rules.target": 200}}, "rules.target has no effect"),
        (["tips"], {"settings": {"ppo.loss": "a.py:b"}}, "ppo.loss has no effect"),
    ]:
        with pytest.raises(KorttiError, match=words):
            imitate("spades", sources, tmp_path / "out", **more)


def test_a_teacher_that_fails_loses_nothing_that_it_taught(tmp_path):
    (tmp_path / "t.py").write_text(
        "left = iter(range(1000))\n"
        "def p(seen):\n    return [seen['action_mask'].argmax()][next(left, None) is None]\n"
    )
    with pytest.raises(kortti.OwnCodeError):
        imitate("spades", [f"{tmp_path}/t.py:p"], tmp_path / "out", settings={"threads": 1})
    game = kortti.find_game("spades")
    saved, _ = load_entrants(game, game.options.from_options({}), [tmp_path / "out", "tips"])
    assert saved.decisions_trained > 0


def test_a_records_decisions_are_what_the_env_showed():
    record, env = recorded("leduc_poker", 2), kortti.env("leduc_poker")
    arrays = records.decisions_of(record)
    env.reset(options=record.reset_options)
    for row, move in enumerate(record.deals[0].moves):
        seat = int(env.agent_selection[-1])
        assert (arrays["observation"][row] == env.last()[0]["observation"]).all()
        assert (arrays["action"][row], arrays["seat"][row]) == (move, seat)
        assert arrays["chips"][row] == record.chips[seat]
        assert np.flatnonzero(arrays["hands"][row, 1]) == record.deals[0].hands[1 - seat]
        env.step(move)
