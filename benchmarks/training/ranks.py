"""Two ranks of one thread against one such rank."""

from benchmarks.training.runs import NO_EXAMS, Bench


def measure(bench: Bench) -> None:
    """Decisions a second, with turns interleaved."""
    for turn in bench.seeds:
        bench.keep("ranks", {str(ranks): _speed(bench, ranks, turn) for ranks in (1, 2)})


def _speed(bench: Bench, ranks: int, turn: int) -> float:
    # The writing rank evaluates alone, which would weigh too much in runs as short as these.
    flags = [*NO_EXAMS, "--set=evaluation.sample_game=false", bench.budget(0.25)]
    run = bench.train(f"ranks-{ranks}-{turn}", ["quickstart"], "--threads=1", *flags, ranks=ranks)
    return run.decisions_per_second()
