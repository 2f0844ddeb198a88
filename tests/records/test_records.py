import io
import json

import pytest
from PIL import Image, ImageChops, ImageStat

from kortti import KorttiError, davoserjazz_v0, fan_tan_v0, load_policy, newmarket_v0, records
from records.games import SAMPLES, SETTINGS, play_randomly, played


@pytest.mark.parametrize(("module", "options"), SETTINGS)
@pytest.mark.parametrize("moves", [0, 17, 10**6])
def test_a_saved_game_loads_and_restores(module, options, moves, tmp_path):
    env = played(module, seed=moves, moves=moves, **options)
    record = records.record_of(env)
    assert [move for deal in record.deals for move in deal.moves] == env.actions
    assert (list(record.chips), record.finished) == (env.chips, moves > 17)
    records.save_record(record, tmp_path / "peli ä.json")
    assert records.load_record(tmp_path / "peli ä.json") == record
    assert records.restore_env(record).state().tolist() == env.state().tolist()


@pytest.mark.parametrize(("module", "options"), SETTINGS)
def test_skipped_moves_are_in_the_record(module, options):
    def record(skip_forced):
        env = played(module, moves=0, skip_forced=skip_forced, **options)
        while not env.last()[2]:
            env.step(env.last()[0]["action_mask"].argmax())
        return records.record_of(env), len(env.actions)

    (skipping, fewer_steps), (plain, steps) = record(True), record(False)
    assert skipping == plain
    assert fewer_steps < steps


def test_later_and_partly_scripted_episodes_are_recorded():
    env = played(davoserjazz_v0, deals=(1, 2))
    first = records.record_of(env)
    env.reset(options={"dealer": 2, "hands": [None, first.deals[0].hands]})
    second = records.record_of(play_randomly(env))
    assert (second.dealer, list(second.chips)) == (2, env.chips)
    assert second.deals[0].hands != first.deals[0].hands == second.deals[1].hands


def test_steps_keep_the_next_ante_out_of_a_deal():
    record = records.record_of(played(newmarket_v0))
    last_steps = [step for step in records.steps_of(record) if step.ends_deal]
    assert [step.after["deal"] for step in last_steps] == [0, 1, 2, 3]
    for step in last_steps[:-1]:
        assert step.after["hands"][step.seat] == 0
        assert (step.resumed["chips"] - step.after["chips"])[:4].tolist() == [-4] * 4


@pytest.mark.parametrize(
    ("name", "finished", "chips"),
    [
        ("record-v1.json", True, (-8, 14, -3, -3)),
        ("record-v1-unfinished.json", False, (-15, 2, -8, -14, 15)),
        ("record-v2.json", False, (0, 0, -15, 0)),
    ],
)
def test_every_version_stays_readable(name, finished, chips):
    record = records.load_record(SAMPLES / name)
    assert (record.finished, record.chips) == (finished, chips)
    stored = json.loads((SAMPLES / name).read_bytes())
    assert json.loads(records.record_to_json(record)) == stored | {"version": 3}


def test_saving_replaces_nothing_unasked(tmp_path):
    record, path = records.record_of(played(fan_tan_v0)), tmp_path / "game.json"
    path.write_text("mine")
    with pytest.raises(KorttiError, match="exists already"):
        records.save_record(record, path)
    assert path.read_text() == "mine"
    records.save_record(record, path, overwrite=True)
    assert records.load_record(path) == record
    for bad, cause in [
        (tmp_path, "a folder"),
        (tmp_path / "no" / "x", "no folder"),
        ("\0", "null"),
    ]:
        with pytest.raises(KorttiError, match=cause):
            records.save_record(record, bad, overwrite=True)


def test_only_a_begun_env_has_a_record():
    with pytest.raises(KorttiError, match="call reset"):
        records.record_of(fan_tan_v0.env())
    with pytest.raises(KorttiError, match="a kortti env"):
        records.record_of("fan_tan")


def test_a_gif_has_a_frame_for_each_move_and_the_true_colours():
    env = played(davoserjazz_v0, moves=8, render_mode="rgb_array", render_seat=1)
    gif = Image.open(io.BytesIO(records.record_gif(records.record_of(env), seat=1)))
    assert gif.n_frames == 9
    gif.seek(8)
    error = ImageChops.difference(gif.convert("RGB"), Image.fromarray(env.render()))
    assert max(ImageStat.Stat(error).mean) < 2


def test_a_sample_gif_is_thinned_and_repeatable():
    env = newmarket_v0.env(num_players=7)
    policy = load_policy("tips", env)
    first, again = (records.sample_gif(env.game, env.rules, policy, 5) for _ in range(2))
    assert first == again
    assert Image.open(io.BytesIO(first)).n_frames == 40
    assert len(first) < 10**6
