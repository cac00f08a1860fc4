"""Many games of one kind, stepped together. Chance moves by itself, and every move is checked."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.games.game import CHANCE, OVER, Buffer, Game
from arena.games.jit.kernel import Kernel, Slots, States, among
from arena.games.position import Position
from arena.games.rng import Rng, streams

Ints = NDArray[np.int64]
UNDECLARED_CHANCE = "`player` gave CHANCE, so declare `chance = True`"


class Log(NamedTuple):
    """What has happened in each slot."""

    seat: Buffer
    """[slots]: the seat to move, or OVER."""
    plies: Buffer
    """[slots]"""
    truncated: Buffer
    """[slots]: whether the ply limit ended the game, rather than its rules."""
    actions: Buffer
    """[slots, max_plies]"""
    movers: Buffer
    """[slots, max_plies]: a seat or CHANCE."""
    returns: Buffer
    """[slots, seats]: rewards so far."""
    rewards: Buffer
    """[slots, seats]: from the last step, with the chance moves that followed it."""
    luck: Buffer
    """[slots]: the generator of chance moves and openings."""


class Batch:
    """Methods take `slots`, the games to act on, and give one row for each."""

    def __init__(self, game: Game[Any], size: int) -> None:
        self.game, self.size = game, size
        self.states = States(game, size)
        self.seeds = np.zeros(size, np.int64)
        self.starts = np.full(size, "", object)
        """What each game was set up from, if not from the usual start."""
        sizes = np.array([bounds.low.size for bounds in game.action_bounds])
        self._controls: NDArray[np.bool_] = np.arange(game.mask_width) < sizes[:, None]
        self.log = Log(
            seat=np.full(size, OVER),
            plies=np.zeros(size, np.int64),
            truncated=np.zeros(size, bool),
            actions=np.zeros((size, game.max_plies), np.int32),
            movers=np.zeros((size, game.max_plies), np.int8),
            returns=np.zeros((size, game.seats)),
            rewards=np.zeros((size, game.seats)),
            luck=np.zeros(size, np.int64),
        )

    def reset(self, slots: Ints, seeds: Ints, opening_plies: Ints | int = 0) -> None:
        """Start new games. A seed fixes the random opening and the draws of chance."""
        self.states.restart(slots)
        self.starts[slots], self.seeds[slots] = "", seeds
        openings = np.empty(len(slots), np.int64)
        openings[:] = opening_plies
        if self.game.chance or np.count_nonzero(openings):
            self.log.luck[slots] = streams(seeds)
        _begin(self.game, self.states, self.log, slots, seeds, openings)

    def load(self, slot: int, position: Position) -> None:
        """Take over a position in which a seat is to move."""
        log, plies = self.log, len(position.history)
        self.states[slot], self.seeds[slot] = position.state, position.seed
        self.starts[slot] = position.start
        log.actions[slot, :plies], log.movers[slot, :plies] = position.history, position.movers
        log.seat[slot], log.plies[slot], log.returns[slot] = position.seat, plies, position.returns

    def take(self, source: "Batch", slots: Ints) -> None:
        """Fill the first slots with copies of these games."""
        count, plies = len(slots), source.log.plies[slots].max(initial=0)
        self.states.take(source.states, slots)
        self.seeds[:count], self.starts[:count] = source.seeds[slots], source.starts[slots]
        for name, mine, theirs in zip(Log._fields, self.log, source.log, strict=True):
            played = (slice(plies),) if name in ("actions", "movers") else ()
            mine[:count, *played] = theirs[slots, *played]

    def step(self, slots: Ints, actions: Ints) -> NDArray[np.bool_]:
        """Play each action that is legal, and tell which were. A continuous one is a row."""
        if actions.ndim == 1:
            return self._play(slots, actions)
        masks = self.masks(slots)
        legal = np.zeros(len(slots), bool)
        legal[:] = (~masks | ((actions >= 0) & (actions < self.game.actions))).all(axis=1)
        for levels, is_used in zip(actions.T, masks.T & legal, strict=True):
            self._play(slots[is_used], levels[is_used])
        return legal

    def _play(self, slots: Ints, actions: Ints) -> NDArray[np.bool_]:
        legal = np.zeros(len(slots), bool)
        self._for_each(_step, legal, slots, actions)
        return legal

    def _for_each(
        self, kernel: Kernel[..., None], found: NDArray[Any], slots: Ints, *given: Any
    ) -> None:
        """Fill `found`, which is zeros, by a kernel that takes a range of rows as a GPU needs."""
        kernel(self.game, self.states, 0, len(slots), self.log, found, slots, *given)

    def played(self) -> NDArray[Any]:
        """[slots, plies]: the actions, then -1. With the seeds, they store any game in progress."""
        is_played = np.arange(self.log.plies.max()) < self.log.plies[:, None]
        actions = np.where(is_played, self.log.actions[:, : is_played.shape[1]], -1)
        return actions.astype(np.min_scalar_type(-self.game.actions))

    def retrace(self, played: NDArray[Any]) -> None:
        """Bring games that were just reset to where `played` found them."""
        plies = (played >= 0).sum(axis=1)
        while len(slots := np.flatnonzero(self.log.plies < plies)):
            if not self.step(slots, played[slots, self.log.plies[slots]].astype(np.int64)).all():
                raise ValueError("its games in progress break the rules")

    def waiting(self) -> Ints:
        """The slots in which a seat is to move."""
        return (self.log.seat >= 0).nonzero()[0]  # type: ignore[no-any-return]

    def ended(self) -> Ints:
        return (self.log.seat == OVER).nonzero()[0]  # type: ignore[no-any-return]

    def stop(self, slots: Ints) -> None:
        self.log.seat[slots] = OVER

    def masks(self, slots: Ints) -> NDArray[np.bool_]:
        """[slots, mask_width]: the legal actions, or the numbers that a continuous one has."""
        if self.game.continuous:
            return self._controls[self.log.seat[slots]]  # type: ignore[no-any-return]
        masks = np.zeros((len(slots), self.game.actions), bool)
        self._for_each(_mask, masks, slots)
        return masks

    def cut_short(self, slots: Ints) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Whether a limit ended each of these games, and the [slots, seats] masks then."""
        is_cut = np.zeros(len(slots), bool)
        masks = np.zeros((len(slots), self.game.seats, self.game.mask_width), bool)
        _cut_short(self.game, self.states, self.log, slots, is_cut, masks)
        return is_cut, masks | self._controls if self.game.continuous else masks

    def observations(self, slots: Ints, seats: Ints, kind: type = np.float32) -> NDArray[Any]:
        """[slots, *observation_shape]. Pixels may be asked for as np.uint8."""
        size = self.game.observation_size
        flat: NDArray[Any] = np.zeros(len(slots) * size, kind)
        self._for_each(_observe, flat, slots, seats, size)
        return flat.reshape(len(slots), *self.game.observation_shape)

    def view_keys(self, slots: Ints) -> Ints:
        """A hash of what the seat to move sees."""
        keys = np.zeros(len(slots), np.int64)
        _view_keys(self.game, self.states, self.log, slots, keys)
        return keys

    def conceal_into(self, worlds: States, slots: Ints) -> None:
        """Fill the first of `worlds` with these states, less what their movers cannot know."""
        worlds.take(self.states, slots)
        _conceal(self.game, worlds, len(slots))

    def position(self, slot: int) -> Position:
        """The game so far, with all its secrets."""
        position = Position(self.game, int(self.seeds[slot]), self.starts[slot])
        plies = self.log.plies[slot]
        position.state, position.history = (
            self.states[slot],
            self.log.actions[slot, :plies].tolist(),
        )
        position.movers = self.log.movers[slot, :plies].tolist()
        return position

    def objectives(self, slots: Ints) -> NDArray[np.float64]:
        """[slots, seats, objectives]: vector rewards so far."""
        totals = np.zeros((len(slots), self.game.seats, self.game.objectives))
        _objectives(self.game, self.states, slots, totals)
        return totals

    def random_actions(self, slots: Ints, rngs: Ints) -> Ints:
        """Drawn from `rngs`, which holds a generator for each seat of each slot."""
        actions = np.zeros(
            (self.game.mask_width if self.game.continuous else 1, len(slots)), np.int64
        )
        for numbers in actions:
            _random(self.game, self.states, self.log, slots, rngs, numbers)
        return actions.T if self.game.continuous else actions[0]


def begin(game: Game[Any], state: Any, log: Log, slot: int, seed: int) -> None:
    """Seed a new state and clear its log. Then `advance` it, without an action."""
    game.seed(state, seed)
    log.plies[slot] = 0
    for seat in range(game.seats):
        log.returns[slot, seat] = 0.0


def advance(game: Game[Any], state: Any, log: Log, slot: int, action: int) -> None:
    """Apply and record an action, if there is one, and then the chance moves that follow."""
    rng = log.luck[slot : slot + 1]
    seat, plies = game.player(state), log.plies[slot]
    while plies < game.max_plies and (action >= 0 or seat == CHANCE):
        if action < 0:
            action = game.random_action(state, rng)
        log.actions[slot, plies], log.movers[slot, plies] = action, seat
        game.apply(state, action)
        seat, plies, action = game.player(state), plies + 1, -1
        if seat == CHANCE and not game.chance:
            raise ValueError(UNDECLARED_CHANCE)
    if not CHANCE <= seat < game.seats:
        raise ValueError("`player` must give a seat, CHANCE or OVER")
    log.truncated[slot] = seat != OVER and plies == game.max_plies
    log.seat[slot], log.plies[slot] = OVER if plies == game.max_plies else seat, plies
    for each in range(game.seats):
        total = game.returns(state, each)
        log.rewards[slot, each], log.returns[slot, each] = total - log.returns[slot, each], total


def _opening_move(game: Game[Any], state: Any, rng: Rng) -> int:
    """A random action that does not end the game, or -1 if a few draws find none."""
    for _ in range(8):
        action, after = game.random_action(state, rng), game.copy(state)
        game.apply(after, action)
        if game.player(after) != OVER:
            return action
    return -1


@Kernel
def _begin(
    game: Game[Any], states: Slots, log: Log, slots: Buffer, seeds: Buffer, openings: Buffer
) -> None:
    for i in range(len(slots)):
        slot, opening, action = slots[i], openings[i], -1
        begin(game, states[slot], log, slot, seeds[i])
        for ply in range(opening + 1):
            advance(game, states[slot], log, slot, action)
            if ply == opening or log.seat[slot] == OVER:
                break
            action = _opening_move(game, states[slot], log.luck[slot : slot + 1])


@Kernel
def _step(
    game: Game[Any],
    states: Slots,
    first: int,
    end: int,
    log: Log,
    legal: Buffer,
    slots: Buffer,
    actions: Buffer,
) -> None:
    moves, is_continuous = game.move_buffer(), game.continuous
    for i in range(first, end):
        slot = slots[i]
        if log.seat[slot] != OVER and is_continuous:
            legal[i] = 0 <= actions[i] < game.actions
        elif log.seat[slot] != OVER:
            count = game.legal(states[slot], moves)
            legal[i] = among(moves[:count], actions[i])
        if legal[i]:
            advance(game, states[slot], log, slot, actions[i])


@Kernel
def _mask(
    game: Game[Any], states: Slots, first: int, end: int, log: Log, masks: Buffer, slots: Buffer
) -> None:
    moves = game.move_buffer()
    for i in range(first, end):
        for j in range(game.legal(states[slots[i]], moves) if log.seat[slots[i]] != OVER else 0):
            if not 0 <= moves[j] < game.actions:
                raise ValueError("`legal` gave an action that is not below `actions`")
            masks[i, moves[j]] = True


@Kernel
def _cut_short(
    game: Game[Any], states: Slots, log: Log, slots: Buffer, is_cut: Buffer, masks: Buffer
) -> None:
    moves = game.move_buffer()
    for i in range(len(slots)):
        state = states[slots[i]]
        is_cut[i] = log.truncated[slots[i]] or game.timed_out(state)
        seat = 0 if game.seats == 1 else game.player(state)
        for j in range(
            game.legal(state, moves) if is_cut[i] and seat >= 0 and not game.continuous else 0
        ):
            masks[i, seat, moves[j]] = True


@Kernel
def _observe(
    game: Game[Any],
    states: Slots,
    first: int,
    end: int,
    log: Log,
    flat: Buffer,
    slots: Buffer,
    seats: Buffer,
    size: int,
) -> None:
    for i in range(first, end):
        game.observe(states[slots[i]], seats[i], np.asarray(flat[i * size : (i + 1) * size]))


@Kernel
def _view_keys(game: Game[Any], states: Slots, log: Log, slots: Buffer, keys: Buffer) -> None:
    for i in range(len(slots)):
        keys[i] = game.view_key(states[slots[i]], log.seat[slots[i]])


@Kernel
def _conceal(game: Game[Any], worlds: Slots, count: int) -> None:
    for i in range(count):
        game.conceal(worlds[i], game.player(worlds[i]))


@Kernel
def _objectives(game: Game[Any], states: Slots, slots: Buffer, totals: Buffer) -> None:
    for i in range(len(slots)):
        for seat in range(game.seats):
            for index in range(game.objectives):
                totals[i, seat, index] = game.objective(states[slots[i]], seat, index)


@Kernel
def _random(
    game: Game[Any], states: Slots, log: Log, slots: Buffer, rngs: Buffer, actions: Buffer
) -> None:
    for i in range(len(slots)):
        stream = slots[i] * game.seats + log.seat[slots[i]]
        actions[i] = game.random_action(states[slots[i]], rngs[stream : stream + 1])
