"""The networks that need no features, a game from outside, and whether memory helps."""

from benchmarks.training import quickstart
from benchmarks.training.quickstart import SHORT_MINUTES
from benchmarks.training.runs import Bench, training_of

_MINUTES = 2
_GAMES_HEAD_TO_HEAD = 10_000  # Every seat is a network, and `history` is a slow one.


def _keep(bench: Bench, name: str, title: str, game: str, against: str) -> None:
    training = training_of(bench.out / name)
    result = {
        "title": title,
        "against": against,
        "score": bench.score(game, name, against),
        "decisions": training["decisions"],
        "seconds": training["seconds"],
    }
    bench.keep("networks", result)


def cards(bench: Bench) -> None:
    bench.train("cards", ["quickstart", "--set=network.kind=cards"], bench.budget(_MINUTES))
    _keep(bench, "cards", "`quickstart` with `cards`", "davoserjazz", "tips")


def hearts(bench: Bench) -> None:
    config = bench.out / "hearts.toml"
    config.write_text(f'game = "hearts"\nminutes = {bench.minutes(_MINUTES):g}\n')
    bench.train("hearts", [str(config)])
    _keep(bench, "hearts", "Hearts from a config of two lines", "hearts", "random")


def history(bench: Bench) -> None:
    """As many decisions as the short quickstart of the same seed made."""
    for seed in bench.seeds:
        remembers, forgets = f"history-{seed}", quickstart.run_name("ours", SHORT_MINUTES, seed)
        if not (bench.out / forgets).exists():
            quickstart.one_run(bench, "ours", SHORT_MINUTES, seed)
        budget = f"--set=decisions={training_of(bench.out / forgets)['decisions']}"
        config = ["quickstart", "--set=network.kind=history"]
        bench.train(remembers, config, budget, f"--seed={seed}")
        sides = {"features": (forgets, remembers), "history": (remembers, forgets)}
        match = {"seed": seed}
        for kind, (own, other) in sides.items():
            _keep(bench, own, f"`quickstart` with `{kind}`, seed {seed}", "davoserjazz", "tips")
            match[kind] = bench.score("davoserjazz", own, bench.out / other, _GAMES_HEAD_TO_HEAD)
        bench.keep("head_to_head", match)
