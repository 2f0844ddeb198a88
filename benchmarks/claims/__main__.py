"""Test the rule sheets' claims, and write claims.md and its plots."""

import argparse
import math
import sys
import time
from importlib.util import find_spec
from pathlib import Path

from benchmarks import GAME_NAMES
from benchmarks.claims import page
from benchmarks.claims.effects import measure_effects
from benchmarks.claims.false_leads import hunt_false_leads
from benchmarks.claims.luck import measure_luck
from benchmarks.claims.setting import Setting
from kortti import KorttiError
from kortti.support.files import write_atomically
from kortti_training.runs.allocator import keep_freed_memory

DOCS = Path(__file__).parents[2] / "docs"


def _arguments() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.claims", description=__doc__)
    for name in GAME_NAMES:
        parser.add_argument(
            f"--{name.replace('_', '-')}",
            default="pretrained",
            metavar="SPEC",
            help="the agent in this game (default pretrained)",
        )
    parser.add_argument("--effort", type=float, default=1.0, help="times the usual games")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=DOCS, metavar="DIR", help="(default docs)")
    return parser


def write_report(setting: Setting, out: Path) -> None:
    from benchmarks.claims import plots

    # A bad spec or folder should fail before the long part.
    for name in setting.agents:
        setting.player(name, "agent")
    (out / page.HABITS_PLOT).parent.mkdir(parents=True, exist_ok=True)

    start = time.process_time()
    print("Habits", file=sys.stderr)
    effects = measure_effects(setting)
    print("Chance and skill", file=sys.stderr)
    meetings = measure_luck(setting)
    print("False leads", file=sys.stderr)
    hunt = hunt_false_leads(setting)
    text = page.page(setting, effects, meetings, hunt, time.process_time() - start)

    plots.habits(effects).savefig(out / page.HABITS_PLOT)
    plots.luck(meetings).savefig(out / page.LUCK_PLOT)
    plots.false_leads(hunt).savefig(out / page.FALSE_LEADS_PLOT)
    write_atomically(out / "claims.md", text.encode())
    print(f"Wrote {out / 'claims.md'}")


def main() -> None:
    parser = _arguments()
    args = parser.parse_args()
    if not 0 < args.effort < math.inf:
        parser.error(f"--effort must be a number above zero, not {args.effort}")
    if not find_spec("matplotlib"):
        parser.error("the plots need matplotlib: pip install matplotlib")
    keep_freed_memory()
    agents = {name: getattr(args, name) for name in GAME_NAMES}
    try:
        write_report(Setting(agents, args.effort, args.seed), args.out)
    except (KorttiError, OSError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
