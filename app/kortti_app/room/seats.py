"""Who sits where: people, and the policies that flags or a record's labels name."""

from collections.abc import Sequence
from contextlib import suppress

from kortti.engine.game import Game
from kortti.engine.options import Rules, whole_number
from kortti.networks.network import has_pretrained
from kortti.policies.loading import PolicySpec, default_opponent, seat_specs
from kortti.policies.spec import Spec
from kortti.records import GameRecord
from kortti.support.errors import KorttiError

HUMAN = "human"
PERSON = "person"
"""The label of a `human` seat in a record."""
MOST_SAMPLES = 2000


def is_human(spec: object) -> bool:
    return isinstance(spec, str) and spec.strip().lower() == HUMAN


def usual_opponent(game: Game) -> str:
    return "pretrained" if has_pretrained(game) else default_opponent(game)


def usual_adviser(game: Game, seats: Sequence[PolicySpec]) -> PolicySpec:
    opponents = [spec for spec in seats if not is_human(spec)] or [usual_opponent(game)]
    specs = (*opponents, game.tips and "tips", "search")
    return next(spec for spec in specs if spec and str(spec).strip().lower() != "random")


def seating(
    game: Game, rules: Rules, seat: int = 0, against: Sequence[PolicySpec] = ()
) -> list[PolicySpec]:
    """A person in `seat`, and `against` in all other seats or one by one from their left."""
    whole_number("seat", seat, 0, rules.num_players - 1)
    around = [HUMAN, *seat_specs(against or usual_opponent(game), rules, "against")]
    return [around[each - seat] for each in range(rules.num_players)]


def seats_in(record: GameRecord) -> list[str | None]:
    """The spec that each seat's label stands for, or None where it is not safe to follow.

    A record without labels has the usual opponent in every seat.
    """
    labels = record.players or [usual_opponent(record.game)] * record.rules.num_players
    return [_spec_of(label.strip().lower()) for label in labels]


def _spec_of(label: str) -> str | None:
    if label in (HUMAN, PERSON):
        return HUMAN
    # A record is data: it may choose no code, no file, and no search that takes minutes.
    with suppress(KorttiError):
        if (spec := Spec.named(label)) and (spec.samples() or 1) <= MOST_SAMPLES:
            return label
    return None
