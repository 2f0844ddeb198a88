"""A game as it was played."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from kortti.engine.game import Game
from kortti.engine.options import Rules, is_list, refuse
from kortti.support.errors import printable

FORMAT = "kortti-record"
VERSION = 3
MAX_LABEL = 200

Hands = tuple[tuple[int, ...], ...]


class Deal(NamedTuple):
    hands: Hands
    """By seat, as dealt."""
    moves: tuple[int, ...]
    """Every move in order, forced or not."""


@dataclass(frozen=True)
class GameRecord:
    """One episode, finished or not. `record_of` and `load_record` make only possible ones."""

    game: Game
    rules: Rules
    dealer: int
    """Of the first deal."""
    deals: tuple[Deal, ...]
    chips: tuple[int, ...]
    """Every seat's balance after the last move."""
    finished: bool
    players: tuple[str, ...] | None = None
    """A label for each seat, such as its policy."""
    seed: int | None = None
    """What the rest of an unfinished game is to come from: its deals and its random choices."""
    later_hands: tuple[Hands, ...] = ()
    """The next deals, where they are known and so not left to the seed."""
    draws: tuple[tuple[int, ...], ...] = ()
    """By deal: the cards that came off the stock, in order. Empty if none ever did."""

    @property
    def reset_options(self) -> dict[str, Any]:
        """The options with which `reset` deals these cards again."""
        begun = (deal.hands for deal in self.deals)
        draws = {"draws": list(self.draws)} if self.draws else {}
        return {"dealer": self.dealer, "hands": [*begun, *self.later_hands], **draws}


def player_labels(players: Any, rules: Rules) -> tuple[str, ...] | None:
    """Labels that are safe to print: short, and with control characters spelt out."""
    if players is None:
        return None
    seats = rules.num_players
    if not is_list(players) or [isinstance(p, str) for p in players[: seats + 1]] != [True] * seats:
        raise refuse("players", players, f"a list of {seats} names")
    return tuple(printable(label[:MAX_LABEL])[:MAX_LABEL] for label in players)
