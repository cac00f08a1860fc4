"""What people commonly write compiles, and means what it means in Python."""

import numpy as np
import pytest

import arena
from arena.games.batch import Batch
from trials import trial_game

HABITS = {
    "booleans, None and fractions": (
        "",
        "on=[False] * 3, grid=np.zeros((2, 3), bool), last=None, seen=[None] * 3, half=[0, 0], x=0",
        """
        s.on[a] = not s.on[a]
        s.grid[s.n % 2, a] ^= True
        s.seen[a] = s.last
        if s.last == a or s.seen[0] in (1, 2):
            s.last = None
        elif s.last is None or s.last != 2:
            s.last = a
        if s.seen[1] and not s.seen[2]:
            s.x += s.on.count(True) + s.grid[0].any() + s.on[0]
        s.half[s.on[0]] += a / 2
        """,
    ),
    "swaps and assignments": (
        "",
        "a=[1, 2], b=[3, 4], rows=[[0, 1], [2, 3], [4, 5]], p=np.zeros(2), q=np.ones(2), x=0",
        """
        s.a[0] += a
        s.a, s.b = s.b, s.a
        s.rows[0], s.rows[a] = s.rows[a], s.rows[0]
        s.p, s.q = s.q, s.p + a
        old = s.a
        s.a = s.b
        s.b = old
        s.rows = s.rows[1:] + [s.rows[0]]
        before = s.rows[1]
        s.rows[1] = [a] * 2
        s.x = s.x + before[0] + (s.a == s.b) + (s.rows[1] != [0, 0])
        """,
    ),
    "slices": (
        "",
        "row=list(range(6)), x=0",
        """
        part = s.row[1:4]
        part[0] = 50
        s.row[a:a + 2] = s.row[-2:]
        s.row = s.row[::-1]
        s.row[-1] += sum(s.row[::2]) % 7 + part[1] + len(s.row[4:99])
        s.x = s.row[:2] == [s.row[0]] * 2
        """,
    ),
    "lists that grow and shrink": (
        "",
        "deck=list(range(20)), hands=[[], []], pile=[], moves=[], x=0",
        """
        hand = s.hands[s.n % 2]
        hand.append(s.deck.pop(a))
        s.moves += [(s.n, a)]
        if len(hand) > 2 and max(hand) not in s.pile:
            s.pile.insert(0, max(hand))
            hand.remove(s.pile[0])
        if s.pile and a == 1:
            s.deck.extend(s.pile)
            s.pile = []
        if not s.pile:
            del s.deck[-1:]
            s.deck.append(s.moves[-1][0])
        hand.sort(key=lambda card: -card)
        s.x += hand.index(min(hand))
        """,
    ),
    "generators": (
        "LINES = [(0, 1, 2), (2, 3, 4)]",
        "row=[0] * 5, x=[0] * 8",
        """
        s.row[(s.n * a) % 5] = a
        s.x[0] += any(all(s.row[i] == a for i in line) for line in LINES) + all(s.row)
        s.x[1] += sum(a * b for a, b in zip(s.row, s.row[1:]) if a)
        s.x[2] += max(range(5), key=lambda i: s.row[i])
        s.x[2] += min((v for v in s.row if v > 1), default=7)
        s.x[3] += next((i for i, v in enumerate(s.row, start=1) if v), -1)
        s.x[4] += sorted(range(5), key=lambda i: s.row[i], reverse=True)[1]
        s.x[5] += len({v for v in s.row}) + sum(map(abs, reversed(s.row)))
        s.x[6] += sum([r * c for r, c in itertools.product(range(a), repeat=2)])
        s.x[7] += 0 != s.row[0] == s.row[1] == s.row[2]
        """,
    ),
    "constants": (
        """
        WAYS = {"up": (-1, 0), "down": (1, 0)}
        NEAR = {(0, 0): [1], (0, 1): [], (0, 2): [0, 1, 2]}
        RAGGED = ((1, 2), (3,), (4, 5, 6))
        CORNERS = {0, 2}
        SETTINGS = SimpleNamespace(bonus=3)
        """,
        "x=0, y=0.0, score={0: 0, 1: 0}, seen={}",
        """
        s.x += sum(dr for dr, dc in WAYS.values() if dr > 0) + WAYS["up"][0] * len(NEAR[0, a])
        s.x += sum(RAGGED[a]) + (a in CORNERS) + sum(self.steps[a]) + SETTINGS.bonus
        for key, value in self.names.items():
            s.y += value * (key == a) + self.names.get(a + 1, 0.25)
        s.score[a % 2] += 1
        s.seen[a] = s.seen.get(a, 0) + (2 in s.seen)
        """,
    ),
    "enums": (
        """
        class Phase(Enum):
            BID = auto()
            PLAY = auto()
            def after(self):
                return Phase.PLAY if self is Phase.BID else Phase.BID
        class Way(Enum):
            UP, DOWN, LEFT = (-1, 0), (1, 0), (0, -1)
        class Cell(IntEnum):
            EMPTY, MINE, YOURS = range(3)
        WORTH = {Phase.BID: 3, Phase.PLAY: 5}
        """,
        "phase=Phase.BID, cells=[Cell.EMPTY] * 3, way=Way.UP, x=0",
        """
        if a and s.way != Way.LEFT:
            s.phase = s.phase.after()
        s.cells[a] = Cell.MINE if s.cells[a] is Cell.EMPTY else Cell(a)
        s.way = list(Way)[a]
        s.x += WORTH[s.phase] + s.way.value[0] + s.cells[0].value + Phase(1 + a % 2).value
        match s.phase, a:
            case Phase.BID, 0 | 1:
                s.x += 100
            case _, more if more > 1:
                s.x += more
        match s.cells[a]:
            case Cell.MINE:
                s.x -= 7
            case _:
                s.x += 1
        s.x += sum(way.value[1] for way in Way) + (s.phase in (Phase.BID,))
        """,
    ),
    "strings": (
        "",
        "marks=[' '] * 3, phase='bid', x=0",
        """
        s.marks[a] = "XO"[s.n % 2]
        s.phase = "play" if s.phase == "bid" and a else "bid"
        s.x += s.marks.count("X") + (" " in s.marks)
        """,
    ),
    "objects and tuples": (
        """
        class Card(NamedTuple):
            rank: int
            suit: int
        @dataclass(slots=True)
        class Seat:
            coins: int = 0
            cards: list = field(default_factory=list)
            def pay(self, coins):
                self.coins -= coins
            @property
            def is_rich(self):
                return self.coins > -3
        """,
        "seats=[Seat(), Seat()], at=(0, 0), aim=None, x=0",
        """
        seat = s.seats[s.n % 2]
        seat.pay(a)
        seat.cards.append(Card(a, s.n))
        s.x += seat.is_rich + seat.cards[0].rank + (s.aim == s.at)
        r, c = s.at
        s.at = (c, (r + a) % 2)
        s.aim = s.at if a else None
        """,
    ),
    "searching a board": (
        "",
        "grid=[[0] * 3 for _ in range(3)], x=0",
        """
        def inside(r, c):
            return 0 <= r < 3 and 0 <= c < 3 and s.grid[r][c] != a
        s.grid[s.n % 3][a] = a
        trial = copy.deepcopy(s.grid)
        trial[0][0] = 9
        seen, queue = {(1, 1)}, deque([(1, 1)])
        while queue:
            r, c = queue.popleft()
            for near in [(r + dr, c + dc) for dr, dc in [(0, 1), (1, 0), (0, -1)]]:
                if inside(near[0], near[1]) and near not in seen:
                    seen.add(near)
                    queue.append(near)
        s.x += sum(max(column) for column in zip(*s.grid)) + np.ones(2, dtype=int).sum()
        s.x += len(seen) + trial[0][0] + np.argmax(s.grid[0])
        """,
    ),
}


@pytest.mark.parametrize("habit", HABITS)
def test_compiled_rules_reach_the_states_that_python_does(habit):
    game = arena.load_game(trial_game(*HABITS[habit]))
    slots = np.arange(40)
    batch, states = Batch(game, len(slots)), [game.start() for _ in slots]
    batch.reset(slots, slots)
    for actions in np.random.default_rng(7).integers(3, size=(12, len(slots))):
        batch.step(slots, actions)
        for slot, state in enumerate(states):
            game.apply(state, int(actions[slot]))
            np.testing.assert_equal(vars(batch.states[slot]), vars(state))
    assert game.compiled and len({repr(state) for state in states}) > 10
