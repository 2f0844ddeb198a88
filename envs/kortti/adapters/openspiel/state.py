"""Chance draws the dealer, and then each deal's cards, hand by hand, and each card that comes
off the stock. The engine does the rest."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pyspiel

from kortti.adapters.openspiel.deal import Deal, Memory
from kortti.compiling.compiled import Array, Record
from kortti.engine.cards import card_name, members
from kortti.engine.flow import SAME_EPISODE
from kortti.engine.kernels import engine_for
from kortti.engine.log import draws_at
from kortti.engine.moves import legal_ids
from kortti.engine.options import whole_number
from kortti.engine.table import MAX_PLAYERS, NOBODY
from kortti.engine.tables import in_last_deal
from kortti.engine.views import pack
from kortti.search.positions import hidden_hands
from kortti.search.worlds import Worlds
from kortti.support.errors import IllegalMoveError, KorttiError

_CHANCE, _TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)
_PROPOSALS, _TRIES = 300, 400
_PICK_UP, _ROW = -1, np.arange(1)


class SpielState(pyspiel.State):  # type: ignore[misc]
    """OpenSpiel clones and serialises the attributes, so they are small and immutable."""

    def __init__(self, game: Any) -> None:
        super().__init__(game)
        self._player = _CHANCE
        self._legal: tuple[int, ...] = ()
        self._waiting: int | None = None  # A move that needs draws, of which these are made:
        self._draws = b""
        self._dealer, self._cards = NOBODY, b""  # The cards so far of a deal being dealt.
        self._deals: tuple[Deal, ...] = ()
        # For a state made from an observation: the deal as it was then, and who has its seat 0.
        self._start: Deal | None = None
        self._observer = 0
        self._returns = self._returns_before = (0.0,) * game.rules.num_players

    def current_player(self) -> int:
        return self._player

    def is_terminal(self) -> bool:
        return self._player == _TERMINAL

    def returns(self) -> list[float]:
        return list(self._returns)

    def rewards(self) -> list[float]:
        return [now - then for now, then in zip(self._returns, self._returns_before, strict=True)]

    def chance_outcomes(self) -> list[tuple[int, float]]:
        outcomes = self._open_to_chance()
        return [(outcome, 1 / len(outcomes)) for outcome in outcomes]

    def observe(self, player: int | None = None) -> dict[str, Array]:
        """What a kortti env with `history=True` shows a player, by default the one to move."""
        if not self._deals:
            raise KorttiError("there is nothing to observe until the cards are dealt")
        return self._deals[-1].seen_by(self.get_game().game, self._seat_of(player))

    def memories(self, player: int) -> list[Memory]:
        game, seat = self.get_game().game, self._seat_of(player)
        return [deal.memory_of(game, seat) for deal in self._deals]

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "SpielState":
        """A state that the player cannot tell from this one, with all hidden cards dealt anew."""
        game, seat = self.get_game(), self._seat_of(player)
        random, state = np.random.default_rng(int(sampler() * 2**53)), game.new_initial_state()
        if self._dealer != NOBODY:
            state.apply_action(self._dealer)
        for deal in self._deals:
            self._redeal(state, deal, seat, random)
        for card in random.permutation(members(game.rules.pack))[: len(self._cards)]:
            state.apply_action(card)
        if self._waiting is not None:
            raise KorttiError("a state cannot be resampled in the middle of a draw")
        return state

    def __str__(self) -> str:
        game, lines = self.get_game().game, []
        for deal in self._deals:
            hands = " | ".join(card_names(hand) for hand in deal.hands)
            lines += [f"hands: {hands}", f"moves: {' '.join(map(game.move_name, deal.moves))}"]
            if draws := draws_at(deal.table(game)[0]):
                lines.append(f"draws: {' '.join(map(card_name, draws))}")
        if self._dealer != NOBODY:
            lines.insert(0, f"first dealer: {self._dealer}")
        if self._cards:
            lines.append(f"dealing: {' '.join(map(card_name, self._cards))}")
        if self._waiting is not None:
            lines.append(f"drawing for {self._waiting}: {' '.join(map(card_name, self._draws))}")
        return "\n".join(lines)

    def _legal_actions(self, player: int) -> list[int]:
        return list(self._legal)

    def _action_to_string(self, player: int, action: int) -> str:
        if player != _CHANCE:
            return self.get_game().game.move_name(action)
        return (
            f"dealer {action}"
            if self._dealer == NOBODY and not self._start
            else f"deal {card_name(action)}"
        )

    def _apply_action(self, action: int) -> None:
        game = self.get_game()
        allowed = self._open_to_chance() if self._player == _CHANCE else self._legal
        if action not in allowed:
            raise IllegalMoveError(f"{action} is not among the legal actions, {list(allowed)}")
        if self._player != _CHANCE:
            self._returns_before = self._returns
            self._try(game, action)
        elif self._waiting is not None:
            self._draws += bytes([action])
            self._try(game, self._waiting)
        elif self._dealer == NOBODY:
            self._dealer = action
        else:
            self._cards += bytes([action])
            if len(self._cards) == game.cards_dealt(len(self._deals)):
                self._try(game, _PICK_UP)

    def _open_to_chance(self) -> Sequence[int]:
        if self._player != _CHANCE or self._waiting is not None:
            return self._legal if self._player == _CHANCE else ()
        rules = self.get_game().rules
        if self._dealer == NOBODY:
            return range(rules.num_players)[-rules.fixed_seats :]
        return members(rules.pack & ~_set_of(self._cards))

    def _try(self, game: Any, move: int) -> None:
        """Make a move or pick the hands up, unless chance must first make a draw for it."""
        engine, draws, deals = engine_for(game.game), list(self._draws), self._deals
        table = deals[-1].table(game.game) if deals else game.blank.copy()
        if move == _PICK_UP:
            size, cards = len(self._cards) // len(self._returns), self._cards
            hands = tuple(_set_of(cards[at : at + size]) for at in range(0, len(cards), size))
            script = np.zeros((len(deals) + 1, MAX_PLAYERS + len(draws)), np.int64)
            script[-1, : len(hands)], script[-1, MAX_PLAYERS:] = hands, draws
            engine.deal(table, _ROW, script, SAME_EPISODE if deals else self._dealer)
            deals += (Deal(hands, b"", table.tobytes()),)
        else:
            table["_planned"] = planned = table["_drawn"][0] + len(draws)
            table["_draws"][0, planned - len(draws) : planned] = draws
            engine.play(table, _ROW, np.array([move]), False)
            moves = deals[-1].moves + bytes([move])
            deals = (*deals[:-1], Deal(deals[-1].hands, moves, table.tobytes()))
        if table["_drawn"][0] > table["_planned"][0]:
            self._player, self._waiting = _CHANCE, move
            self._legal = tuple(members(table["_first_offered"][0]))
        else:
            self._deals, self._waiting, self._cards, self._draws = deals, None, b"", b""
            self._arrive(game, table[0])

    def begin_at(self, table: Array, hands: tuple[int, ...], observer: int) -> None:
        self._start, self._observer = Deal(hands, b"", table.tobytes()), observer
        self._deals = (self._start,)
        self._arrive(self.get_game(), table[0])

    def _arrive(self, game: Any, table: Record) -> None:
        self._legal, players = tuple(legal_ids(table)), len(self._returns)
        if self._legal:
            self._player = (int(table["turn"]) + self._observer) % players
        else:
            is_last = self._start or in_last_deal(table)
            self._player = _TERMINAL if is_last else _CHANCE
        # As in the envs, a first ante is paid with the first move.
        if self.is_terminal() if game.terminal_rewards else self._deals[0].moves:
            chips = list(map(float, table["chips"][:players].tolist()))
            self._returns = (*chips[-self._observer :], *chips[: -self._observer])

    def _seat_of(self, player: int | None) -> int:
        player, players = self._player if player is None else player, len(self._returns)
        return (whole_number("the player", player, 0, players - 1) - self._observer) % players

    def _redeal(
        self, state: "SpielState", deal: Deal, seat: int, random: np.random.Generator
    ) -> None:
        """Add a deal to `state` that looks the same to the seat."""
        game = self.get_game().game
        table, start = deal.table(game), self._start and self._start.table(game)
        if start is not None and not start["_opening"]["players"]:
            self._redeal_restored(state, deal, seat, random)
            return
        true = Worlds.at(game, table, np.array([seat]))
        true.views, true.chips = (
            true.views_at(table),
            table["chips"] if table["deal_over"] else None,
        )
        true.worlds["hand"] = table["hands"][:, seat]
        world = (true.some_that_fits(random, _TRIES) or true).evenly(1, random)
        hands = tuple(world.worlds["dealt"][0, : len(deal.hands)].tolist())
        moves, draws = (
            world.moves[world.movers >= 0].tolist(),
            world.draws[world.draws >= 0].tolist(),
        )
        if start is not None:
            world.movers[0, (made := len(moves) - len(deal.moves)) :] = -1
            state.begin_at(start := world.replay().tables, hands, self._observer)
            del moves[:made], draws[: start["_drawn"][0]]
        else:
            for card in (card for hand in hands for card in random.permutation(members(hand))):
                state.apply_action(card)
        while moves or state._waiting is not None:
            state.apply_action((moves if state._waiting is None else draws).pop(0))

    def _redeal_restored(
        self, state: "SpielState", deal: Deal, seat: int, random: np.random.Generator
    ) -> None:
        """A deal that began in its middle has no opening to replay, so its unseen cards are
        renamed by the view's sampler, and the moves since are made again."""
        assert self._start
        game, players = self.get_game().game, len(deal.hands)
        memory, real = deal.memory_of(game, seat), deal.table(game)[0]
        views, _, _ = pack(
            game, np.frombuffer(memory.observation, np.int8), np.ones(game.num_actions)
        )
        held = [int(real["hands"][(seat + step) % players]) for step in range(1, players)]
        places = [
            card
            for cards in (int(views["unseen"][0]) & ~sum(held), *held)
            for card in members(cards)
        ]
        names = np.arange(game.num_actions)
        for proposal in range(_PROPOSALS, -1, -1):
            sampled = hidden_hands(game, views, random.integers(1 << 63, size=1), 1)[0, 0]
            names[places] = [c for cards in sampled for c in random.permutation(members(cards))]
            names[places] = names[places] if proposal else places
            hands = tuple(_set_of(names[members(hand)].tolist()) for hand in deal.hands)
            table, trial = self._start.table(game), state.clone() if proposal else state
            table["hands"][0] = [
                _set_of(names[members(cards)].tolist()) for cards in table["hands"][0]
            ]
            was_held = table["legal"][0] & self._start.table(game)["hands"][0, 0]
            engine_for(game).resume(table)
            # The seat may be on turn for a card, as in a run, that it has now lost.
            if not table["legal"][0] & was_held & ~table["hands"][0, 0]:
                moves = names[list(deal.moves)].tolist()
                if trial._follows(table, hands, self._observer, moves, random) and (
                    trial._deals[-1].memory_of(game, seat) == memory
                ):
                    if trial is not state:
                        state._follows(table, hands, self._observer, moves, random)
                    return

    def _follows(
        self, table: Array, hands: tuple[int, ...], observer: int, moves: list[int], random: Any
    ) -> bool:
        self.begin_at(table, hands, observer)
        for move in moves:
            if move not in self._legal:
                return False
            self.apply_action(move)
            while self._waiting is not None:
                self.apply_action(random.choice(self._legal))
        return True


def _set_of(cards: Iterable[int]) -> int:
    return sum(1 << card for card in cards)


def card_names(cards: int) -> str:
    return " ".join(map(card_name, members(cards)))
