"""Importing this registers every game with OpenSpiel, as `kortti_<name>`.

Chance draws the dealer, and then each deal's cards, hand by hand. The engine does the rest.
"""

import dataclasses
import hashlib
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any, ClassVar, NamedTuple

import numpy as np

from kortti.adapters.determinized import determinize
from kortti.core import flow
from kortti.core.cards import NUM_CARDS, card_name, members
from kortti.core.compiled import Array, Record, kernel
from kortti.core.engine import engine_for
from kortti.core.errors import IllegalMoveError, KorttiError
from kortti.core.game import Game
from kortti.core.history import rules_for, write_histories
from kortti.core.options import Rules, whole_number
from kortti.core.registry import all_games, game_and_rules_of, game_of
from kortti.core.table import MAX_PLAYERS, NOBODY
from kortti.core.views import pack, unpack
from kortti.policies.base import Policy
from kortti.policies.search.positions import hidden_hands

try:
    import pyspiel
    from open_spiel.python import rl_agent, rl_environment
except ImportError as error:
    raise ImportError(
        "kortti.adapters.openspiel needs OpenSpiel: install kortti with its openspiel extra, "
        'as in pip install ".[openspiel]"'
    ) from error

_CHANCE, _TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)
_MOST_CHIPS_A_DEAL = 1000  # OpenSpiel wants a bound, and games declare none.
_SEAT_BITS, _ACTION_BITS = 3, 7
_PROPOSALS, _SWAPS = 50, 300


class _Kernels(NamedTuple):
    deal: Callable[..., None]
    resume: Callable[..., None]
    play: Callable[..., None]


@cache
def _kernels(game: Game) -> _Kernels:
    rules = rules_for(game, True)

    @kernel(game.id)
    def deal(tables: Array, script: Array, dealer: int) -> None:
        if tables[0].deal_over:
            flow.next_deal(rules, tables[0], script)
        else:
            flow.begin_episode(rules, tables[0], script, dealer)

    @kernel(game.id)
    def resume(tables: Array) -> None:
        tables[0].legal = rules.legal_moves(tables[0])

    @kernel(game.id)
    def play(tables: Array, move: int) -> None:
        flow.play_in_deal(rules, tables[0], move, False)

    return _Kernels(deal, resume, play)


class _Deal(NamedTuple):
    hands: tuple[int, ...]
    """As they were dealt."""
    moves: bytes
    table: bytes
    """After those moves."""

    def __deepcopy__(self, memo: object) -> "_Deal":
        return self


class _Memory(NamedTuple):
    """All that a player knows of one deal. Seats are counted clockwise from that player."""

    hand: int
    observation: bytes
    moves: bytes
    chips: tuple[int, ...]
    """Only once the deal is over."""


class SpielGame(pyspiel.Game):  # type: ignore[misc]
    """`game` and `rules` are kortti's, so it can stand wherever an env names a game."""

    game: ClassVar[Game]
    game_type: ClassVar[Any]

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        game = self.game
        self.rules = rules = game.options.from_options(_as_options(game, parameters))
        most = float(_MOST_CHIPS_A_DEAL * rules.deals_total)
        info = pyspiel.GameInfo(
            num_distinct_actions=game.num_actions,
            max_chance_outcomes=NUM_CARDS,
            num_players=rules.num_players,
            min_utility=-most,
            max_utility=most,
            max_game_length=game.longest_deal * rules.deals_total,
        )
        super().__init__(self.game_type, info, _as_parameters(rules))
        self.blank = np.zeros(1, rules_for(game, True).TABLE)
        rules.set_up(self.blank)
        self.blank["scripted_deals"] = rules.deals_total
        self.cards_a_deal = rules.num_players * rules.hand_size

    def __reduce__(self) -> tuple[Any, ...]:
        return load_game, (self.game, self.rules)

    def new_initial_state(self) -> "SpielState":
        return SpielState(self)

    def max_chance_nodes_in_history(self) -> int:
        return 1 + self.cards_a_deal * self.rules.deals_total

    def make_py_observer(self, kind: Any = None, params: Any = None) -> "_Observer":
        if isinstance(kind, Mapping):  # C++ leaves the kind out where it has none.
            kind, params = None, kind
        single = pyspiel.PrivateInfoType.SINGLE_PLAYER
        if params or (kind and not (kind.public_info and kind.private_info == single)):
            raise KorttiError("kortti's games offer only what one player sees, without parameters")
        return _Recall(self) if kind and kind.perfect_recall else _Observer(self)

    def table_of(self, stored: bytes) -> Array:
        return np.frombuffer(bytearray(stored), self.blank.dtype)

    def seen_in(self, deal: _Deal, player: int) -> dict[str, Array]:
        game, table = self.game, self.table_of(deal.table)
        flat, mask = np.empty(game.layout.size, np.int8), np.empty(game.num_actions, np.int8)
        history = np.empty((1, game.longest_deal, 2), np.int8)
        engine_for(game, True).observe_one(table, player, flat, mask)
        write_histories(table, np.zeros(1, np.int64), np.full(1, player, np.int64), history)
        return {"observation": flat, "action_mask": mask, "history": history[0]}

    def memory_of(self, deal: _Deal, player: int) -> _Memory:
        seen, table = self.seen_in(deal, player), self.table_of(deal.table)[0]
        chips = table["chips"][: self.rules.num_players * table["deal_over"]].tolist()
        moves = seen["history"][: table["moves_made"]].tobytes()
        flat = seen["observation"].tobytes()
        return _Memory(deal.hands[player], flat, moves, (*chips[player:], *chips[:player]))


class SpielState(pyspiel.State):  # type: ignore[misc]
    """OpenSpiel clones and serialises the attributes, so they are small and immutable."""

    def __init__(self, game: SpielGame) -> None:
        super().__init__(game)
        self._player, self._legal = _CHANCE, 0
        self._dealer, self._cards = NOBODY, b""  # The cards so far of a deal being dealt.
        self._deals: tuple[_Deal, ...] = ()
        self._start = b""  # The table that a state made from an observation began with.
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
        return self.get_game().seen_in(self._deals[-1], self._checked(player))

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "SpielState":
        """A state that the player cannot tell from this one, with all hidden cards dealt anew."""
        game, player = self.get_game(), self._checked(player)
        random, state = np.random.default_rng(int(sampler() * 2**53)), game.new_initial_state()
        if self._dealer != NOBODY:
            state.apply_action(self._dealer)
        for deal in self._deals:
            state = self._redeal(state, deal, player, random)
        for card in random.permutation(members(game.rules.pack))[: len(self._cards)]:
            state.apply_action(card)
        return state

    def __str__(self) -> str:
        game, lines = self.get_game().game, []
        for deal in self._deals:
            hands = " | ".join(_card_names(hand) for hand in deal.hands)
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
            *earlier, (hands, moves, stored) = self._deals
            _kernels(game.game).play(table := game.table_of(stored), action)
            self._deals = (*earlier, _Deal(hands, moves + bytes([action]), table.tobytes()))
            self._returns_before = self._returns
            self._arrive(table[0])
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

    def _pick_up(self, game: SpielGame) -> None:
        size, cards, self._cards = game.rules.hand_size, self._cards, b""
        hands = tuple(_set_of(cards[at : at + size]) for at in range(0, len(cards), size))
        script = np.zeros((len(self._deals) + 1, MAX_PLAYERS), np.int64)
        script[-1, : len(hands)] = hands
        table = game.table_of(self._deals[-1].table) if self._deals else game.blank.copy()
        _kernels(game.game).deal(table, script, self._dealer)
        self._deals += (_Deal(hands, b"", table.tobytes()),)
        self._arrive(table[0])

    def _begin_at(self, table: Array, hands: tuple[int, ...]) -> None:
        self._start = table.tobytes()
        self._deals = (_Deal(hands, b"", self._start),)
        self._arrive(table[0])

    def _arrive(self, table: Record) -> None:
        self._legal = int(table["legal"])
        if self._deals[0].moves:  # As in the envs, a first ante is paid with the first move.
            self._returns = tuple(map(float, table["chips"][: len(self._returns)].tolist()))
        if self._legal:
            self._player = int(table["turn"])
        else:
            is_last = self._start or table["deal"] + 1 == table["deals_total"]
            self._player = _TERMINAL if is_last else _CHANCE

    def _checked(self, player: int | None) -> int:
        player = self._player if player is None else player
        return whole_number("the player", player, 0, len(self._returns) - 1)

    def _redeal(
        self, before: "SpielState", deal: _Deal, player: int, random: np.random.Generator
    ) -> "SpielState":
        """`before`, with a deal added that looks the same to the player.

        A candidate is the real deal with its unseen cards renamed. Search's sampler proposes the
        names, and playing the deal again tests them against all that the player remembers.
        """
        game = self.get_game()
        memory, real = game.memory_of(deal, player), game.table_of(deal.table)[0]

        def replayed(names: Array) -> SpielState | None:
            state = self._replay(before.clone(), deal, names.tolist(), random)
            is_alike = state is not None and game.memory_of(state._deals[-1], player) == memory
            return state if is_alike else None

        flat = np.frombuffer(memory.observation, np.int8)
        views, _, _ = pack(game.game, flat, np.ones(game.game.num_actions, np.int8))
        unseen, players = int(views["unseen"][0]), game.rules.num_players
        held = [int(real["hands"][(player + step) % players]) for step in range(1, players)]
        places = [card for cards in (unseen & ~sum(held), *held) for card in members(cards)]
        names = np.arange(game.game.num_actions)
        for _ in range(_PROPOSALS):
            sampled = hidden_hands(game.game, views, random.integers(1 << 63, size=1), 1)[0, 0]
            names[places] = [c for cards in sampled for c in random.permutation(members(cards))]
            if state := replayed(names):
                return state

        # The player knows much that the sampler does not, so walk from the real deal by swaps.
        names = np.arange(game.game.num_actions)
        state = replayed(names)
        for pair in random.choice(places, (_SWAPS, 2)):
            swapped = names.copy()
            swapped[pair] = names[pair[::-1]]
            if found := replayed(swapped):
                names, state = swapped, found
        assert state is not None
        return state

    def _replay(
        self, state: "SpielState", deal: _Deal, names: list[int], random: np.random.Generator
    ) -> "SpielState | None":
        def renamed(cards: int) -> int:
            return _set_of(names[card] for card in members(cards))

        game, hands = self.get_game(), tuple(map(renamed, deal.hands))
        if self._start:
            table = game.table_of(self._start)
            table["hands"][0] = [renamed(cards) for cards in table["hands"][0]]
            was_held = table["legal"][0] & game.table_of(self._start)["hands"][0, 0]
            _kernels(game.game).resume(table)
            if table["legal"][0] & was_held & ~table["hands"][0, 0]:
                return None  # The seat is on turn for a card, as in a run, that it has lost.
            state._begin_at(table, hands)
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


def _card_names(cards: int) -> str:
    return " ".join(map(card_name, members(cards)))


class _Observer:
    """kortti's observation. Until cards are picked up, it is the last of the deal before."""

    def __init__(self, game: SpielGame) -> None:
        self._game = game.game
        self._lay_out(observation=(self._game.layout.size,))

    def _lay_out(self, **shapes: tuple[int, ...]) -> None:
        ends = np.cumsum([np.prod(shape) for shape in shapes.values()])
        self.tensor = np.zeros(ends[-1], np.float32)
        parts = zip(shapes.items(), np.split(self.tensor, ends[:-1]), strict=True)
        self.dict = {name: part.reshape(shape) for (name, shape), part in parts}

    def set_from(self, state: SpielState, player: int) -> None:
        self.tensor[:] = state.observe(player)["observation"] if state._deals else 0

    def string_from(self, state: SpielState, player: int) -> str:
        fields = self._game.layout.decode(state.observe(player)) if state._deals else {}
        fields.pop("padding", None)
        return "\n".join([f"player {player}", *(f"{k}: {v}" for k, v in fields.items())])


class _Recall(_Observer):
    """A player's memory of each deal, the latest first, so that it is always in one place."""

    def __init__(self, game: SpielGame) -> None:
        self._game, deals = game.game, game.rules.deals_total
        self._lay_out(
            observations=(deals, self._game.layout.size),
            hands=(deals, NUM_CARDS),
            moves=(deals, self._game.longest_deal, _SEAT_BITS + _ACTION_BITS),
            chips=(deals, game.rules.num_players),
        )

    def _memories(self, state: SpielState, player: int) -> Iterable[tuple[_Memory, Array]]:
        game, player = state.get_game(), state._checked(player)
        for memory in (game.memory_of(deal, player) for deal in state._deals[::-1]):
            yield memory, np.frombuffer(memory.moves, np.int8).reshape(-1, 2).astype(np.int64)

    def set_from(self, state: SpielState, player: int) -> None:
        self.tensor[:] = 0
        for age, (memory, moves) in enumerate(self._memories(state, player)):
            numbers = moves[:, :1] + 1 | moves[:, 1:] + 1 << _SEAT_BITS
            bits = numbers >> np.arange(_SEAT_BITS + _ACTION_BITS) & 1
            self.dict["observations"][age] = np.frombuffer(memory.observation, np.int8)
            self.dict["hands"][age, members(memory.hand)] = 1
            self.dict["moves"][age, : len(bits)] = bits
            self.dict["chips"][age, : len(memory.chips)] = memory.chips

    def string_from(self, state: SpielState, player: int) -> str:
        lines = [f"player {player}"]
        for memory, moves in self._memories(state, player):
            names = (f"{s}:{self._game.move_name(m) if m >= 0 else '?'}" for s, m in moves.tolist())
            digest = hashlib.blake2b(memory.observation, digest_size=8).hexdigest()
            chips = f"; chips {' '.join(map(str, memory.chips))}" * bool(memory.chips)
            hand = _card_names(memory.hand)
            lines.append(f"hand {hand}; moves {' '.join(names)}; sees {digest}{chips}")
        return "\n".join(lines)


def _is_plain(field: "dataclasses.Field[Any]") -> bool:
    return isinstance(field.default, bool | int | float | str)


def _as_parameters(rules: Rules) -> dict[str, Any]:
    """OpenSpiel has no lists and no None, so those are text: `[3 2 1]` and the empty string."""
    parameters = {}
    for field in dataclasses.fields(rules):
        value = getattr(rules, field.name)
        if not _is_plain(field):
            items = value if isinstance(value, tuple | list) else [value]
            value = "" if value is None else f"[{' '.join(map(str, items))}]"
        parameters["players" if field.name == "num_players" else field.name] = value
    return parameters


def _as_options(game: Game, parameters: Mapping[str, Any]) -> dict[str, Any]:
    options = {"num_players" if k == "players" else k: v for k, v in parameters.items()}
    for field in dataclasses.fields(game.options):
        if not _is_plain(field) and (text := options.pop(field.name, "")):
            words = re.findall(r"[^][\s,]+", text)
            items = [int(word) if re.fullmatch(r"-?[0-9]{1,18}", word) else word for word in words]
            takes_list = isinstance(field.default, tuple) or "tuple" in str(field.type)
            options[field.name] = items if takes_list or len(items) != 1 else items[0]
    return options


def register(source: Any) -> str:
    """Register a game that kortti got to know after this import. Returns its name in OpenSpiel."""
    game, rules = game_and_rules_of(game_of(source), {})
    defaults = _as_parameters(rules)
    for field in dataclasses.fields(rules):
        if field.default is None:  # It may depend on the player count.
            defaults[field.name] = ""
    kinds = pyspiel.GameType
    game_type = kinds(
        short_name=f"kortti_{game.name}",
        long_name=f"kortti: {game.title}",
        dynamics=kinds.Dynamics.SEQUENTIAL,
        chance_mode=kinds.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kinds.Information.IMPERFECT_INFORMATION,
        utility=kinds.Utility.GENERAL_SUM,
        reward_model=kinds.RewardModel.REWARDS,
        max_num_players=max(game.options.seats),
        min_num_players=min(game.options.seats),
        provides_information_state_string=True,
        provides_information_state_tensor=True,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=defaults,
    )
    # A class outlives OpenSpiel's registry, which is torn down after the interpreter has gone.
    _classes[game] = type("SpielGame", (SpielGame,), {"game": game, "game_type": game_type})
    pyspiel.register_game(game_type, _classes[game])
    return game_type.short_name


def load_game(env: Any, rules: Rules | None = None) -> SpielGame:
    """The OpenSpiel game with the rules of a kortti env."""
    game, of_env = game_and_rules_of(env, {})
    if game not in _classes:
        register(game)
    return _classes[game](_as_parameters(rules or of_env))


def state_from(observation: Mapping[str, Any], env: Any, seed: int | None = 0) -> SpielState:
    """A state at the position that the seat to move observes, with the unseen cards dealt anew.

    The observer is player 0. The state knows of no earlier deal, and ends with this one.
    """
    game = env if isinstance(env, SpielGame) else load_game(env)
    views, _, _ = pack(game.game, observation, history=True)
    table = determinize(observation, game, 1, seed)[0].tables.array
    if (players := int(views["players"][0])) != game.rules.num_players:
        raise KorttiError(f"this observation has {players} players, and {game} has not")
    hands = (table["hands"] | table["played"])[0, :players].tolist()
    for seat, move in views["history"][0].tolist():
        if seat == 0 and move < NUM_CARDS:  # Those laid face down are not among the played.
            hands[0] |= 1 << move
    state = game.new_initial_state()
    state._begin_at(table, tuple(hands))
    return state


class SpielPolicy(Policy):
    """An OpenSpiel bot, policy or `rl_agent` as a kortti policy, for the rules of `env`.

    An agent is given the kind of tensor that its `rl_environment` had as `observation_type`.
    """

    history = True

    def __init__(self, player: Any, env: Any, observation_type: Any = None) -> None:
        super().__init__(env, type(player).__name__)
        if not hasattr(player, "step") and not hasattr(player, "action_probabilities"):
            raise KorttiError(f"{self.name} is no OpenSpiel bot, policy or agent")
        self.player, self.spiel_game = player, load_game(env)
        self.observation_type = observation_type
        self.reseed(None)

    def reseed(self, seed: int | None) -> None:
        self._random = np.random.default_rng(seed)

    def decide(self, views: Array, legal: Array) -> Array:
        seen = unpack(self.game, self._matched(views, legal), legal)
        rows = (dict(zip(seen, row, strict=True)) for row in zip(*seen.values(), strict=True))
        seeds = iter(self._random.integers(1 << 63, size=len(legal)))
        moves = [self._ask(state_from(row, self.spiel_game, next(seeds))) for row in rows]
        return self._if_legal(np.array(moves, np.int64), legal)

    def _ask(self, state: SpielState) -> int:
        player = self.player
        if isinstance(player, rl_agent.AbstractAgent):
            is_plain = self.observation_type == rl_environment.ObservationType.OBSERVATION
            tensor = state.observation_tensor(0) if is_plain else state.information_state_tensor(0)
            seats = state.num_players()  # Whichever seat the agent knows as its own is on turn.
            seen = {
                "info_state": [tensor] * seats,
                "legal_actions": [state.legal_actions()] * seats,
                "current_player": getattr(player, "player_id", getattr(player, "_player_id", 0)),
            }
            step = rl_environment.TimeStep(seen, None, None, rl_environment.StepType.FIRST)
            return player.step(step, is_evaluation=True).action
        if hasattr(player, "step"):
            return player.step(state)
        actions, odds = zip(*player.action_probabilities(state).items(), strict=True)
        return self._random.choice(actions, p=np.divide(odds, sum(odds)))


_classes: dict[Game, type[SpielGame]] = {}
for _game in all_games():
    register(_game)
