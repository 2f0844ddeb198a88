"""The networks that need no features, a game from outside, and whether memory helps."""

from benchmarks.training import quickstart
from benchmarks.training.runs import Bench


def _one(bench: Bench, name: str, title: str, config: list[str], game: str, seed: int = 0) -> None:
    run = bench.train(name, config, f"--minutes={bench.minutes}", f"--seed={seed}")
    against = "random" if game == "hearts" else "tips"
    result = {
        "title": f"{title}, seed {seed}",
        "against": against,
        "score": bench.score(game, name, against, seed),
        "decisions_per_second": run.decisions_per_second(),
    }
    bench.keep("networks", result)


def cards(bench: Bench) -> None:
    config = ["quickstart", "--set=network.kind=cards"]
    _one(bench, "cards", "`quickstart` with `cards`", config, "davoserjazz")


def hearts(bench: Bench) -> None:
    config = bench.out / "hearts.toml"
    config.write_text(f'game = "hearts"\nminutes = {bench.minutes:g}\n')
    _one(bench, "hearts", "Hearts from a config of two lines", [str(config)], "hearts")


def history(bench: Bench) -> None:
    config = ["quickstart", "--set=network.kind=history"]
    for seed in bench.seeds:
        remembers, forgets = f"history-{seed}", f"ours-{seed}"
        _one(bench, remembers, "`quickstart` with `history`", config, "davoserjazz", seed)
        if not (bench.out / forgets).exists():
            quickstart.one_seed(bench, "ours", seed)
        result = {
            "seed": seed,
            "history": bench.score("davoserjazz", remembers, bench.out / forgets, seed),
            "features": bench.score("davoserjazz", forgets, bench.out / remembers, seed),
        }
        bench.keep("head_to_head", result)
