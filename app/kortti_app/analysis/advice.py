"""Rating the moves that are open to seat 0 in a real deal."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from kortti.engine.tables import checked_seed
from kortti_app.analysis.comparing import Budget, Evidence, Outcome, load_adviser
from kortti_app.analysis.story import Story

_SAMPLES = 1024


@dataclass(frozen=True)
class Option:
    move: int
    chips: float
    """Above the table's mean, from now to the end of the deal."""
    error: float
    """The standard error of the gap to the first option."""
    close: bool
    """Whether that gap is within the noise."""
    outcomes: list[Outcome]


@dataclass(frozen=True)
class Advice:
    story: Story
    adviser: str
    samples: int
    moves: list[Option]
    """Every legal move, best first. Equivalent cards lie together, rated alike."""

    def to_dict(self) -> dict[str, Any]:
        story = self.story
        return {
            "game": story.game.name,
            "players": story.rules.num_players,
            "deal": story.deal,
            "dealer": story.dealer,
            "story": [{"seat": s, "move": story.name_of(m)} for s, m in story.moves],
            "adviser": self.adviser,
            "samples": self.samples,
            "moves": [asdict(o) | {"move": story.game.move_name(o.move)} for o in self.moves],
        }


def advise(
    story: Story,
    *,
    spec: str | None = None,
    network: Any = None,
    effort: float = 1.0,
    seed: int = 0,
    should_stop: Callable[[], bool] | None = None,
    seconds: float | None = None,
) -> Advice:
    """Stopped, or out of `seconds`, it answers from the deals that it has sampled so far."""
    budget, evidence = Budget(effort, should_stop, seconds), Evidence(story.game)
    search = load_adviser(story.game, story.rules, spec, network)
    search.reseed(checked_seed(seed))
    observation = story.observation()
    for samples in budget.batches(_SAMPLES):
        evidence.add(trials := search.trials(observation, samples))
        if budget.is_spent:
            break
    best, options = evidence.best_of(trials.moves.tolist()), []
    for rated in sorted(trials.moves.tolist(), key=lambda move: -evidence.chips(move).mean()):
        chips, gap = float(evidence.chips(rated).mean()), evidence.gap(best, rated)
        options += [
            Option(move, chips, gap.error, not gap.exceeds_noise(), evidence.outcomes(rated))
            for move in np.flatnonzero(trials.group == rated).tolist()
        ]
    return Advice(story, search.name, len(evidence.chips(best)), options)
