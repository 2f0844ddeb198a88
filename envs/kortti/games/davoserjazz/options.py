"""The house rules of Davoserjazz: those of sevens, and which deals are played."""

from dataclasses import dataclass, field

from kortti.compiling.compiled import Array
from kortti.engine.options import refuse
from kortti.games.davoserjazz.rules import NUM_DEALS
from kortti.games.sevens.options import FanTanRules, numbers_up_to
from kortti.games.sevens.rules import SEVENS_DEAL


@dataclass(frozen=True)
class DavoserjazzRules(FanTanRules):
    deals: tuple[int, ...] = field(
        default=(1, 2, 3, 4, 5, 6), metadata={"help": "Which of the six deals are played."}
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        deals = self.deals
        if not numbers_up_to(deals, NUM_DEALS, NUM_DEALS) or list(deals) != sorted(set(deals)):
            raise refuse("deals", deals, "a rising list of deals from 1 to 6, without repeats")
        self.keep(deals=tuple(map(int, deals)))

    @property
    def deals_of_a_game(self) -> tuple[int, ...]:
        return self.deals

    def pays_alike(self, views: Array) -> bool:
        """The deals before sevens fill its pot."""
        sevens = views[views["stage"] == SEVENS_DEAL]
        return super().pays_alike(sevens) and bool((sevens["stages"] == self.stages).all())
