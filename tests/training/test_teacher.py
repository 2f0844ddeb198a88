"""A run that imitates first, and tables without a history."""

import signal

import numpy as np
import pytest

from kortti import KorttiError
from kortti_training import Interrupted, evaluate, train
from training.helpers import weights

SMALL = {"threads": 1, "decisions": 4000, "network.width": 8, "ppo.tables": 32}
SMALL["evaluation"] = {"games": 4, "final_games": 4, "times": 1, "sample_game": False}
SEEN, ASKED = [], []


def noting_reward(decisions):
    SEEN.append(decisions.views["history"][:, 0, 0] < 0)
    return decisions.chips


def always_passes(observation):
    return 52


def notes_asking(observation):
    ASKED.append(True)
    return 52


def test_the_first_share_of_a_run_imitates_and_the_rest_plays_for_chips(tmp_path):
    taught = SMALL | {"teacher.spec": always_passes, "decisions": 12_000, "ppo.tables": 64}
    taught |= {"network.width": 16, "ppo.magnet": 0}
    pupil, graduate = (
        train("kuhn_poker", tmp_path / str(share), settings=taught | {"teacher.share": share})
        for share in (0.999, 0.02)
    )
    gains = [
        evaluate("kuhn_poker", f"{run.folder}/latest.safetensors:greedy", always_passes, games=400)
        for run in (pupil, graduate)
    ]
    assert not gains[0].samples.any()
    assert gains[1].ci95[0] > 0


@pytest.mark.parametrize("stop_after", [1, 3000])
def test_a_taught_run_resumes_exactly_in_either_part(stop_after, tmp_path):
    taught = SMALL | {"teacher": {"spec": "pretrained:sample", "share": 0.5}, "threads": 2}

    def stop(status):
        if status.decisions >= stop_after:
            signal.raise_signal(signal.SIGTERM)

    with pytest.raises(Interrupted):
        train("hearts", tmp_path / "broken", settings=taught, on_status=stop)
    resumed = train(tmp_path / "broken", resume=True)
    assert weights(resumed.latest) == weights(
        train("hearts", tmp_path / "b", settings=taught).latest
    )


def test_more_budget_does_not_send_a_run_back_to_its_teacher(tmp_path):
    train(
        "kuhn_poker", tmp_path, settings=SMALL | {"teacher": {"spec": notes_asking, "share": 0.5}}
    )
    assert ASKED
    resumed = []  # The warm-up asks the teacher before the first status.
    train(
        tmp_path,
        resume=True,
        settings={"decisions": 20_000},
        on_status=lambda status: resumed.append((status.decisions, len(ASKED))),
    )
    assert len({asked for decisions, asked in resumed if decisions > 4500}) == 1


def test_a_searching_teacher_sees_the_history_that_its_pupil_lacks(tmp_path):
    settings = SMALL | {"teacher": {"spec": "search:2", "share": 0.9}, "ppo.bare_share": 0.5}
    assert train("kuhn_poker", tmp_path, settings=settings | {"decisions": 200}).best.is_file()


def test_a_general_start_takes_a_teacher_whatever_the_games_usual_network(tmp_path):
    settings = {key: value for key, value in SMALL.items() if key != "network.width"}
    settings |= {"start_from": "pretrained", "teacher.spec": "tips", "decisions": 1}
    assert train("newmarket", tmp_path, settings=settings).config.network.kind == "general"


def test_a_wrong_teacher_is_named_before_any_folder_is_made(tmp_path):
    with pytest.raises(KorttiError, match="takes a teacher"):
        train("quickstart", tmp_path / "run", settings={"teacher.spec": "tips"})
    with pytest.raises(KorttiError, match="did you mean 'tips'"):
        train("hearts", tmp_path / "run", settings=SMALL | {"teacher.spec": "tisp"})
    assert not (tmp_path / "run").exists()


def test_a_stored_teacher_imports_no_code(tmp_path):
    train("kuhn_poker", tmp_path, settings=SMALL | {"teacher.spec": always_passes})
    (tmp_path / "config.toml").unlink()
    with pytest.raises(KorttiError, match="never imports code"):
        train(tmp_path, resume=True)


@pytest.mark.parametrize(("share", "least", "most"), [(0, 0, 0.05), (0.25, 0.22, 0.33), (1, 1, 1)])
def test_a_share_of_the_tables_has_no_history(share, least, most, tmp_path):
    SEEN.clear()
    settings = SMALL | {"ppo.bare_share": share, "ppo.reward": noting_reward}
    train("hearts", tmp_path, settings=settings | {"rules.passing": "hold"})
    assert least <= np.concatenate(SEEN).mean() <= most
