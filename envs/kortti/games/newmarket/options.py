"""The hand sizes and house rules of Newmarket."""

from dataclasses import dataclass, field

from kortti.compiling.compiled import Array, kernel
from kortti.engine.bitsets import lowest_of_each_suit
from kortti.engine.cards import card_name
from kortti.engine.options import Rules, is_list, one_of, refuse, true_or_false, whole_number
from kortti.games.newmarket.rules import NUM_BOODLE
from kortti.support.errors import KorttiError
from kortti.text.typed import card_set, parse_card

MAX_ROUNDS = 100
LEAD_PASSES = ("once", "around")
HAND_SIZE = {3: 15, 4: 12, 5: 9, 6: 8, 7: 7}


@kernel()
def _keep_true_leads(legal: Array) -> None:
    for row in range(len(legal)):
        legal[row] = lowest_of_each_suit(legal[row])


@dataclass(frozen=True)
class NewmarketRules(Rules):
    carries_over = False  # Boodle chips are worth the same to every seat.

    rounds: int = field(default=1, metadata={"help": "How often each player deals."})
    fouls: bool = field(default=False, metadata={"help": "False leads are allowed, at a price."})
    lead_passes: str = field(
        default="once",
        metadata={
            "help": "How far the lead goes from a player with no other suit.",
            "choices": LEAD_PASSES,
        },
    )
    boodle: tuple[str, ...] = field(
        default=("AH", "KD", "QS", "JC"), metadata={"help": "The four cards that carry chips."}
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.keep(
            rounds=whole_number("rounds", self.rounds, 1, MAX_ROUNDS),
            fouls=true_or_false("fouls", self.fouls),
            lead_passes=one_of("lead_passes", self.lead_passes, LEAD_PASSES),
            boodle=self._boodle_names(),
        )

    def _boodle_names(self) -> tuple[str, ...]:
        error = refuse("boodle", self.boodle, "a list of four different cards, such as 'AH'")
        if not is_list(self.boodle) or len(self.boodle) != NUM_BOODLE:
            raise error
        try:
            names = tuple(card_name(parse_card(card)) for card in self.boodle)
        except KorttiError as cause:
            raise KorttiError(f"{error}: {cause}") from None
        if len(set(names)) != NUM_BOODLE:
            raise error
        return names

    @property
    def hand_size(self) -> int:
        return HAND_SIZE[self.num_players]

    @property
    def deals_total(self) -> int:
        return self.rounds * self.num_players

    @property
    def zero_sum(self) -> bool:
        return True

    def offered(self, legal: Array) -> Array:
        if not self.fouls:
            _keep_true_leads(legal := legal.copy())
        return legal

    def set_up(self, tables: Array) -> None:
        super().set_up(tables)
        tables["boodle"] = card_set(self.boodle)
        tables["lead_goes_around"] = self.lead_passes == "around"
