import codecs
import sys

import numpy as np
import pytest

from kortti import KorttiError
from kortti.support import memory
from kortti_training import load_config, train
from kortti_training.config.files import shipped_configs
from kortti_training.config.typed import parse_settings
from training.helpers import CHECKPOINT, header_of, with_header, write_config

CLEAN = """\
game = "fan_tan"
players = [3, 5]
decisions = 1000000
device = "cpu"
[rules]
payout = [1]
[ppo]
learning_rate = 0.001
[opponents]
specs = ["tips"]
"""
BARE = 'game = "davoserjazz"\ndecisions = 1\n'


def loaded(folder, data, changes=None):
    (folder / "my.toml").write_bytes(data if isinstance(data, bytes) else data.encode())
    return load_config(folder / "my.toml", changes)


@pytest.mark.parametrize(
    "written",
    [
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("1000000", "1e6"),
        CLEAN.replace("1000000", "1_000_000"),
        CLEAN.replace("fan_tan", "Fan-Tan"),
        CLEAN.replace("fan_tan", "SEISKA"),
        CLEAN.replace("[3, 5]", "[5, 3.0, 5]"),
        CLEAN.replace("cpu", "CPU"),
        CLEAN.replace("[ppo]", "[PPO]").replace("learning_rate", "Learning-Rate"),
        CLEAN.replace('["tips"]', '"Tips"'),
        f"# {'.' * 200} λ = ä\n{CLEAN}",
    ],
    ids=lambda _: "",
)
def test_a_config_as_people_write_it(tmp_path, written):
    clean = loaded(tmp_path, CLEAN)
    assert (clean.game, clean.players, clean.decisions) == ("fan_tan_v0", [3, 5], 10**6)
    assert loaded(tmp_path, written) == clean


def test_settings_as_a_sweep_in_python_gives_them(tmp_path):
    changes = {"players": (3, np.int64(5)), "ppo.learning_rate": np.float64(0.001)}
    changes |= {"seed": np.int32(0), "rules": {"payout": np.array([1]), "games": None}}
    assert loaded(tmp_path, CLEAN, changes) == loaded(tmp_path, CLEAN)


@pytest.mark.parametrize("name", shipped_configs())
def test_shipped_configs_load_by_name(name):
    assert load_config(name.upper().replace("_", "-")) == load_config(shipped_configs()[name])


@pytest.mark.parametrize(
    "spec", ["../vanhat ajot/hyvä.safetensors", r"..\vanhat ajot\hyvä.safetensors"]
)
def test_paths_are_relative_to_the_config_and_flags_to_the_shell(kortti, tmp_path, spec):
    opponent = tmp_path / "työ" / "vanhat ajot" / "hyvä.safetensors"
    config = write_config(tmp_path / "työ" / "my configs" / "é.toml", opponents={"specs": [spec]})
    opponent.parent.mkdir()
    for file in (opponent, tmp_path / "here.safetensors"):
        file.write_bytes(CHECKPOINT.read_bytes())
    flags = ("--opponent", "here.safetensors", "--set", "decisions=1e2", "--set", "players=4,4")
    ran = kortti("train", config.relative_to(tmp_path), "--out", "yö ajo", *flags)
    assert "--logdir 'yö ajo'" in ran.out
    resolved = load_config(tmp_path / "yö ajo" / "config.toml")
    assert resolved.opponents.specs == [str(opponent), str(tmp_path / "here.safetensors")]
    assert (resolved.decisions, resolved.players) == (100, [4])


def test_a_run_folder_does_not_hide_a_shipped_config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = write_config(tmp_path / "quickstart" / "config.toml")
    assert load_config("quickstart") == load_config(shipped_configs()["quickstart"])
    assert load_config("./quickstart") == load_config(config)


@pytest.fixture
def refusal(kortti, tmp_path):
    """The message for a mistake, which must give status 2 and make no folder."""

    def message(text, *flags):
        (tmp_path / "my.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        ran = kortti("train", "my.toml", *flags)
        assert (ran.status, ran.out) == (2, "")
        assert ran.err.strip().startswith("error: ") and len(ran.err) < 600
        assert not (tmp_path / "runs").exists()
        return ran.err

    return message


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("[ppo]\nlearning_rat = 1", "'ppo.learning_rat' (did you mean 'ppo.learning_rate'?)"),
        ("epochs = 2", "did you mean 'ppo.epochs'"),
        ("[ppo]\nseed = 2", "did you mean 'seed'"),
        ("[netwrok]\nwidth = 8", "did you mean 'network'"),
        ("ace_low = true", "did you mean 'rules.ace_low'"),
        ("num_players = 4", "did you mean 'players'"),
        ("[rules]\nace_lo = true", "did you mean 'ace_low'"),
        ("players = 8", "players must be among 3, 4, 5, 6, 7, not 8"),
        ("players = []", "players must have at least 1 item"),
        ("threads = 1.5", "threads must be a valid integer, not 1.5"),
        ("seed = true", "seed must be a valid integer, not True"),
        ("ppo.clip = nan", "ppo.clip must be a finite number"),
        ("ppo.clip = 0,2", "in 'ppo.clip = 0,2'"),
        ('ppo.clip = "0,2"', "a decimal comma"),
        ('seed = "1"', "without quotes"),
        ("seed =\xa01", r"in 'seed =\xa01'"),
        ("seed = 1 000", "in 'seed = 1 000'"),
        ("ppo.tables = 100.000", "ppo.tables: 100.000 has a thousands separator"),
        ("ppo.tables = 1.000.000", "not valid TOML"),
        ("rules.games = 1.000", "thousands separator"),
        ('"#"' + ".a" * 15_000 + " = 1", "nested too deeply"),
        ("x = { a" + " . a" * 10_000 + " = 1 }", "nested too deeply"),
        ('network.kind = "card"', "did you mean 'cards'"),
        ("network.options.size = 3", "network.options are for your own class"),
        ('ppo.loss = "loss.py"', "is not file.py:name"),
        ("device = cpu", "in 'device = cpu'"),
        ('device = "gpu"', "'cuda'"),
        (r'start_from = "C:\Users\a"', "not valid TOML"),
        ("minutes = 2", "either minutes or decisions"),
        ("ppo.player_weights = { 8 = 2 }", "the key '8'; its keys are player counts from 3 to 7"),
        ("ppo.player_weights = { 4 = 0 }", "ppo.player_weights.4 must be greater than or equal to"),
        ("ppo = 3", "ppo must be a section"),
        ("seed = 1\nSeed = 2", "seed is given twice"),
        ("version = 2\nnew_key = 1", "version 2 is newer"),
        ('opponents.specs = ["gone.safetensors"]', "gone.safetensors'"),
        ('opponents.specs = ["tisp"]', "did you mean 'tips'"),
        (r'opponents.specs = ["~\u0000"]', "neither a policy nor a path"),
        ('evaluation.against = "search:many"', "search"),
        ('start_from = "tips"', "start_from must be a checkpoint"),
        ("seed = 0x" + "f" * 5000, "far too long"),
        ("[" + "a." * 20_000 + "a]", "nested too deeply"),
        ("seed = " + "[" * 20_000, "nested too deeply"),
        ("#" * 70_000, "larger than the limit of 65,536 bytes"),
    ],
    ids=lambda text: text[:24],
)
def test_a_mistake_in_the_file_is_named(refusal, line, message):
    assert message in refusal(BARE + line)


def test_a_mistake_in_the_file_is_blamed_on_it_also_beside_flags(refusal):
    assert "my.toml: threads must be" in refusal(f"{BARE}threads = 0", "--seed", "1")


def test_a_fraction_may_have_three_decimals(tmp_path):
    assert loaded(tmp_path, f"{BARE}ppo.value_weight = 1.500").ppo.value_weight == 1.5


def test_a_flag_that_has_no_effect_is_named(kortti, config):
    with pytest.warns(UserWarning, match="--set seed is ignored"):
        kortti("train", config, "--set=decisions=1", "--set=seed=1", "--seed=2")
    with pytest.warns(UserWarning, match="network.width is ignored"):
        kortti(
            "train",
            config,
            "--set=decisions=1",
            "--set=network.width=9",
            "--start-from",
            CHECKPOINT,
        )


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_run_folder_may_have_a_name_that_is_not_utf_8(kortti, config):
    ran = kortti("train", config, "--set=decisions=1", "--out", "caf\udce9\x1b")
    assert ran.status == 0 and "caf\\udce9\\x1b/best.safetensors" in ran.out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--set", "ppo.epochs"), "--set takes KEY=VALUE"),
        (("--set", "ppo.epoch=2"), "did you mean 'ppo.epochs'"),
        (("--set", "ppo.learning_rate=0,001"), "a decimal comma"),
        (("--set", "decisions=1,000,000"), "1_000"),
        (("--set", "game=newmarkt"), "did you mean 'newmarket'"),
        (("--set", "decisions=100.000"), "thousands separator"),
        (("--set", "decisions=1.000.000"), "thousands"),
        (("--minutes", "0"), "error: minutes must be greater than 0"),
        (("--set", "rules.games=0"), "error: games must be"),
        (
            ("--opponent", "caf\udce9/best.safetensors"),
            "caf\\udce9/best.safetensors, which is not UTF",
        ),
        (("--seed", "-1"), "seed must be greater than or equal to 0"),
        (("--set", "game=fan_tan", "--opponent", CHECKPOINT), "another game"),
        (("--set", "game=fan_tan", "--start-from", CHECKPOINT), "another game"),
    ],
)
def test_a_mistake_in_a_flag_is_named(refusal, flags, message):
    assert message in refusal(BARE, *flags)


def test_files_that_are_no_config(refusal, kortti):
    assert "the key game is missing" in refusal("")
    assert "line 3: not UTF-8" in refusal(f"{BARE}# hyvä".encode("latin-1"))
    assert "did you mean 'quickstart'" in kortti("train", "quikstart").err


@pytest.mark.parametrize("flag", ["--opponent", "--start-from"])
def test_a_bad_checkpoint_is_named(refusal, tmp_path, flag):
    data = CHECKPOINT.read_bytes()
    newer, foreign = header_of(data), header_of(data)
    newer["__metadata__"]["format_version"] = "3"
    del foreign["__metadata__"]
    for bad, message in [
        (data[:-100], "cut short"),
        (with_header(data, newer), "newer format version 3"),
        (with_header(data, foreign), "not a kortti checkpoint"),
    ]:
        (tmp_path / "bad.safetensors").write_bytes(bad)
        said = refusal(BARE, flag, "bad.safetensors")
        assert "bad.safetensors" in said and message in said


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"ppo": {"tables": 65_536, "minibatches": 1}}, "ppo.tables = 65536"),
        ({"opponents.pool_size": 64}, "opponents.pool_size = 64"),
    ],
)
def test_a_run_that_cannot_fit_in_memory_is_refused(config, run, monkeypatch, changes, message):
    monkeypatch.setattr(memory, "_room", lambda: (10**9, "this machine"))
    with pytest.raises(KorttiError, match=f"{message} .* would take"):
        train(config, run, settings=changes | {"network": {"width": 512, "depth": 2}})
    assert not run.exists()


def test_player_weights_take_numbers_as_keys():
    config = load_config("fan_tan", {"ppo.player_weights": {5: 2}})
    assert config.ppo.player_weights == {"5": 2}


@pytest.mark.parametrize("table", ["player_weights", "deal_repeats"])
def test_an_empty_table_clears_the_one_in_the_file(table):
    assert getattr(load_config("davoserjazz").ppo, table)
    changes = parse_settings([f"ppo.{table}={{}}"], "--set")
    assert getattr(load_config("davoserjazz", changes).ppo, table) == {}
