"""A game that is one file, named as `file.py:GAME`. Each command runs in a new process."""

import json
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import tomli_w

import kortti
from games import bidding
from kortti import KorttiError, records
from training.helpers import SMALL
from web.helpers import Client, Refused

SPEC = "solo.py:GAME"
MAIN = [sys.executable, "-P", "-c", "from kortti_app.cli import main; main()"]
TRIPWIRE = "import pathlib; pathlib.Path(__file__).with_name('imported').touch()\n"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("solo")
    source = Path(bidding.__file__).read_text().replace("kortti.register(", "(")
    (folder / "solo.py").write_text(source.replace('"bidding"', '"solo"'))
    config = SMALL | {"game": f"../{SPEC}", "players": 2, "decisions": 600}
    (folder / "configs").mkdir()
    (folder / "configs" / "small.toml").write_text(tomli_w.dumps(config))
    return folder


def command(folder, *arguments, status=0, typed=""):
    line = [*MAIN, *map(str, arguments)]
    ran = subprocess.run(line, cwd=folder, input=typed, text=True, capture_output=True, check=False)
    assert ran.returncode == status and "Traceback" not in ran.stderr, ran.stderr
    return ran.stderr if status else ran.stdout


@pytest.fixture(scope="module")
def run(home):
    said = command(home, "train", "configs/small.toml", "--out", "run")
    assert f"play {home / SPEC} --against" in said
    return home / "run"


@pytest.mark.parametrize("name", [SPEC, "solo:GAME"])
def test_a_command_takes_a_file_or_a_module(home, name):
    score = json.loads(command(home, "eval", name, "random", "--games", 8, "--json"))
    assert score["game"] == "solo_v0"


def test_mistakes_in_naming_it_are_explained(home):
    for name, cause in {
        "solo.py": "as in .*solo.py:GAME",
        "solo.py:GAMES": "did you mean 'GAME'",
        "solo.py:TABLE": "must be a kortti.Game",
        "none.py:GAME": "cannot read",
    }.items():
        with pytest.raises(KorttiError, match=cause):
            kortti.env(str(home / name))


def test_its_envs_and_policies_go_to_another_process(home):
    env, tables = kortti.env(f"{home / SPEC}"), kortti.batch_env(f"{home / SPEC}", 2)
    env.reset(seed=0)
    assert kortti.register(f"{home / SPEC}") is env.game is tables.game is kortti.find_game("solo")
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).game.id)"
    for each in (env, tables, kortti.load_policy("random", env), records.record_of(env)):
        said = subprocess.check_output([sys.executable, "-c", code], input=pickle.dumps(each))
        assert said.strip() == b"solo_v0"


def test_it_can_be_checked(home):
    kortti.testing.check_game(f"{home / SPEC}", moves=50)


def test_a_run_resumes_by_its_config_and_its_checkpoints_play(home, run, tmp_path):
    shutil.copytree(run, tmp_path / "run")
    more = command(tmp_path, "train", "run", "--resume", "--set", "decisions=1200", "--json")
    assert json.loads(more)["decisions"] >= 1200 and json.loads(more)["game"] == "solo_v0"
    assert "solo.py" not in (run / "best.safetensors").read_text("latin-1")
    assert "Overall" in command(home, "ladder", SPEC, "run", "random", "--games", 4)


def test_a_stored_state_never_imports_it(home, run, tmp_path):
    (shutil.copytree(run, tmp_path / "run") / "config.toml").unlink()
    assert "--set game=FILE.py:GAME" in command(tmp_path, "train", "run", "--resume", status=2)
    command(tmp_path, "train", "run", "--resume", "--set", f"game={home / SPEC}")


def test_it_is_a_config_for_a_sweep_and_can_be_exploited(home):
    small = ["decisions=300", "threads=1", "ppo.tables=16", "network.width=8", "ppo.minibatches=2"]
    small += ["evaluation.games=8", "evaluation.final_games=8", "evaluation.sample_game=false"]
    flags = [word for setting in small for word in ("--set", setting)]
    command(home, "sweep", SPEC, "--seeds", 1, "--out", "sweep", *flags)
    assert json.loads((home / "sweep/seed=0/result.json").read_text())["game"] == "solo_v0"
    assert "gains" in command(home, "exploit", SPEC, "random", *flags)


def test_a_record_needs_the_user_to_name_the_file(home):
    said = command(home, "play", SPEC, "--record", "game.json", typed="bid 3\nquit\n")
    assert f"kortti play {home / SPEC} --resume" in said
    assert "--game FILE.py:GAME" in command(home, "replay", "game.json", status=2)
    assert "kortti play FILE.py:GAME" in command(home, "play", "--resume", "game.json", status=2)
    assert "Solo" in command(home, "replay", "game.json", "--game", SPEC)
    command(home, "play", SPEC, "--resume", "game.json", typed="quit\n")
    assert "--game FILE.py:GAME" in command(home, "review", "game.json", status=2)


def test_a_record_that_names_a_file_imports_nothing(tmp_path):
    (tmp_path / "trap.py").write_text(TRIPWIRE)
    record = json.loads((Path(__file__).parents[1] / "samples/record-v2.json").read_text())
    for name in ("trap.py:GAME", "trap:GAME"):
        (tmp_path / "game.json").write_text(json.dumps(record | {"game": name}))
        assert "unknown game" in command(tmp_path, "replay", "game.json", status=2)
    assert not (tmp_path / "imported").exists()


def test_the_server_offers_it_and_a_request_imports_nothing(home):
    (home / "trap.py").write_text(TRIPWIRE)
    line = [*MAIN, "serve", "--port", "0", "--no-browser", "--games", "games", "--game", SPEC]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True, cwd=home) as process:
        try:
            link = re.search(r"http://\S+:(\d+)/\S+", process.stdout.readline())
            client = Client(int(link[1]), home / "games", link[0])
            assert client.start("solo", "human", "random")["game"] == "solo_v0"
            with pytest.raises(Refused, match="unknown game"):
                client.start("trap.py:GAME", "human", "random")
        finally:
            process.kill()
    assert not (home / "imported").exists()
