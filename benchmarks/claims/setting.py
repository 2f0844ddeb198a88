"""What one run measures: the agents, the sizes of its samples, and the seed."""

from collections.abc import Mapping
from dataclasses import dataclass

from kortti.engine.game import Game
from kortti.engine.options import Rules
from kortti.engine.registry import find_game
from kortti.policies.base import Policy
from kortti.policies.loading import load_policy
from kortti_training.seeds import Purpose, derived_seed

PLAYERS = 4
_FEWEST = 40


def table_of(name: str, **house_rules: bool) -> tuple[Game, Rules]:
    game = find_game(name)
    return game, game.options.from_options({"num_players": PLAYERS, **house_rules})


@dataclass(frozen=True)
class Setting:
    agents: Mapping[str, str]
    """A policy spec for each game's name."""
    effort: float = 1.0
    seed: int = 0

    def scaled(self, size: int) -> int:
        return max(_FEWEST, round(size * self.effort))

    def stream(self, number: int) -> int:
        """The seed of one of several independent streams of random choices."""
        return derived_seed(self.seed, Purpose.POLICY, number)

    def player(self, name: str, spec: str, stream: int = 0) -> Policy:
        """The policy of a spec in a game, where `"agent"` stands for this run's agent."""
        game, rules = table_of(name)
        spec = self.agents[name] if spec == "agent" else spec
        return load_policy(spec, game, self.stream(stream), rules=rules)
