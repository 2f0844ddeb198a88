"""Chance draws the dealer, and then each deal's cards, hand by hand. The engine does the rest."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pyspiel

from kortti.adapters.openspiel.deal import Deal, Memory, kernels
from kortti.compiling.compiled import Array, Record
from kortti.engine import flow
from kortti.engine.cards import card_name, members
from kortti.engine.options import whole_number
from kortti.engine.table import MAX_PLAYERS, NOBODY
from kortti.engine.views import pack
from kortti.search.positions import hidden_hands
from kortti.support.errors import IllegalMoveError, KorttiError

_CHANCE, _TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)
_PROPOSALS, _SWAPS = 50, 300


class SpielState(pyspiel.State):  # type: ignore[misc]
    """OpenSpiel clones and serialises the attributes, so they are small and immutable."""

    def __init__(self, game: Any) -> None:
        super().__init__(game)
        self._player, self._legal = _CHANCE, 0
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
        outcomes = members(self._open_to_chance())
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
            state = self._redeal(state, deal, seat, random)
        for card in random.permutation(members(game.rules.pack))[: len(self._cards)]:
            state.apply_action(card)
        return state

    def __str__(self) -> str:
        game, lines = self.get_game().game, []
        for deal in self._deals:
            hands = " | ".join(card_names(hand) for hand in deal.hands)
            lines += [f"hands: {hands}", f"moves: {' '.join(map(game.move_name, deal.moves))}"]
        if self._dealer != NOBODY:
            lines.insert(0, f"first dealer: {self._dealer}")
        if self._cards:
            lines.append(f"dealing: {' '.join(map(card_name, self._cards))}")
        return "\n".join(lines)

    def _legal_actions(self, player: int) -> list[int]:
        return members(self._legal)

    def _action_to_string(self, player: int, action: int) -> str:
        if player != _CHANCE:
            return self.get_game().game.move_name(action)
        return f"dealer {action}" if self._dealer == NOBODY else f"deal {card_name(action)}"

    def _apply_action(self, action: int) -> None:
        game = self.get_game()
        allowed = self._open_to_chance() if self._player == _CHANCE else self._legal
        if not flow.is_legal(allowed, action):
            raise IllegalMoveError(f"{action} is not among the legal actions, {members(allowed)}")
        if self._player != _CHANCE:
            *earlier, deal = self._deals
            kernels(game.game).play(table := deal.table(game.game), action)
            self._deals = (
                *earlier,
                Deal(deal.hands, deal.moves + bytes([action]), table.tobytes()),
            )
            self._returns_before = self._returns
            self._arrive(game, table[0])
        elif self._dealer == NOBODY:
            self._dealer = action
        else:
            self._cards += bytes([action])
            self._legal |= 1 << action
            if len(self._cards) == game.cards_a_deal:
                self._pick_up(game)

    def _open_to_chance(self) -> int:
        """While cards are dealt, `_legal` is the set of those that are gone."""
        if self._player != _CHANCE:
            return 0
        rules = self.get_game().rules
        return (1 << rules.num_players) - 1 if self._dealer == NOBODY else rules.pack & ~self._legal

    def _pick_up(self, game: Any) -> None:
        size, cards, self._cards = game.rules.hand_size, self._cards, b""
        hands = tuple(_set_of(cards[at : at + size]) for at in range(0, len(cards), size))
        script = np.zeros((len(self._deals) + 1, MAX_PLAYERS), np.int64)
        script[-1, : len(hands)] = hands
        table = self._deals[-1].table(game.game) if self._deals else game.blank.copy()
        kernels(game.game).deal(table, script, self._dealer)
        self._deals += (Deal(hands, b"", table.tobytes()),)
        self._arrive(game, table[0])

    def begin_at(self, table: Array, hands: tuple[int, ...], observer: int) -> None:
        self._start, self._observer = Deal(hands, b"", table.tobytes()), observer
        self._deals = (self._start,)
        self._arrive(self.get_game(), table[0])

    def _arrive(self, game: Any, table: Record) -> None:
        self._legal, players = int(table["legal"]), len(self._returns)
        if self._legal:
            self._player = (int(table["turn"]) + self._observer) % players
        else:
            is_last = self._start or table["deal"] + 1 == table["deals_total"]
            self._player = _TERMINAL if is_last else _CHANCE
        # As in the envs, a first ante is paid with the first move.
        if self.is_terminal() if game.terminal_rewards else self._deals[0].moves:
            chips = list(map(float, table["chips"][:players].tolist()))
            self._returns = (*chips[-self._observer :], *chips[: -self._observer])

    def _seat_of(self, player: int | None) -> int:
        player, players = self._player if player is None else player, len(self._returns)
        return (whole_number("the player", player, 0, players - 1) - self._observer) % players

    def _redeal(
        self, before: "SpielState", deal: Deal, seat: int, random: np.random.Generator
    ) -> "SpielState":
        """`before`, with a deal added that looks the same to the seat.

        A candidate is the real deal with its unseen cards renamed. Search's sampler proposes the
        names, and playing the deal again tests them against all that the seat remembers.
        """
        game, players = self.get_game().game, len(deal.hands)
        memory, real = deal.memory_of(game, seat), deal.table(game)[0]

        def replayed(names: Array) -> SpielState | None:
            state = self._replay(before.clone(), deal, names.tolist(), random)
            is_alike = state is not None and state._deals[-1].memory_of(game, seat) == memory
            return state if is_alike else None

        flat = np.frombuffer(memory.observation, np.int8)
        views, _, _ = pack(game, flat, np.ones(game.num_actions, np.int8))
        unseen = int(views["unseen"][0])
        held = [int(real["hands"][(seat + step) % players]) for step in range(1, players)]
        places = [card for cards in (unseen & ~sum(held), *held) for card in members(cards)]
        names = np.arange(game.num_actions)
        for _ in range(_PROPOSALS):
            sampled = hidden_hands(game, views, random.integers(1 << 63, size=1), 1)[0, 0]
            names[places] = [c for cards in sampled for c in random.permutation(members(cards))]
            if state := replayed(names):
                return state

        # The seat knows much that the sampler does not, so walk from the real deal by swaps.
        names = np.arange(game.num_actions)
        state = replayed(names)
        for pair in random.choice(places, (_SWAPS, 2)):
            swapped = names.copy()
            swapped[pair] = names[pair[::-1]]
            if found := replayed(swapped):
                names, state = swapped, found
        assert state is not None
        return state

    def _replay(
        self, state: "SpielState", deal: Deal, names: list[int], random: np.random.Generator
    ) -> "SpielState | None":
        def renamed(cards: int) -> int:
            return _set_of(names[card] for card in members(cards))

        game, hands = self.get_game().game, tuple(map(renamed, deal.hands))
        if self._start:
            table = self._start.table(game)
            table["hands"][0] = [renamed(cards) for cards in table["hands"][0]]
            was_held = table["legal"][0] & self._start.table(game)["hands"][0, 0]
            kernels(game).resume(table)
            if table["legal"][0] & was_held & ~table["hands"][0, 0]:
                return None  # The seat is on turn for a card, as in a run, that it has lost.
            state.begin_at(table, hands, self._observer)
        else:
            for card in (card for hand in hands for card in random.permutation(members(hand))):
                state.apply_action(card)
        for move in deal.moves:
            if not flow.is_legal(state._legal, names[move]):
                return None
            state.apply_action(names[move])
        return state


def _set_of(cards: Iterable[int]) -> int:
    return sum(1 << card for card in cards)


def card_names(cards: int) -> str:
    return " ".join(map(card_name, members(cards)))
