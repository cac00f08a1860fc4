import numpy as np
import pytest

import arena
from arena.games import conformance, rng
from arena.games.arcade import cabinet, seaquest
from arena.games.batch import Batch
from harness import decide, load_game

minatar = pytest.importorskip("minatar")
SOLO = "breakout", "asterix", "freeway", "seaquest", "space_invaders"
SLOT = np.zeros(1, np.int64)


class OurLuck:
    """Hands the package the numbers that our game draws, through NumPy's interface."""

    def __init__(self, seed):
        self.state = [rng.seeded(seed)]

    def rand(self, size=None):
        return np.array([self.rand() for _ in range(size)]) if size else rng.uniform(self.state)

    def randint(self, low, high=None, size=None):
        if size:
            return np.array([self.randint(low, high) for _ in range(size)])
        return rng.below(self.state, low) if high is None else low + self.randint(high - low)


def original(name, seed):
    env = minatar.Environment(name)
    env.random = env.env.random = OurLuck(seed)
    env.reset()
    return env


def follow(name, seed, choose, frames, prepare=lambda state, env: None):
    """Play a compiled game beside the package's, and give it once it ends."""
    batch, env = Batch(load_game(f"arcade/{name}"), 1), original(name, seed)
    batch.reset(SLOT, SLOT + seed)
    state = batch.states[0]
    prepare(state, env.env)
    batch.states[0] = state
    for _ in range(frames):
        action = choose(batch)
        batch.step(SLOT, SLOT + action)
        reward, is_over = env.act(action)
        assert (batch.log.rewards[0, 0], batch.log.seat[0] == arena.OVER) == (reward, is_over)
        assert (batch.observations(SLOT, SLOT)[0] == env.state()).all()
        if is_over:
            break
    return batch.states[0]


def seer(name, depth):
    """Tries random lines on copies, luck and all, and follows the best while it stays so."""
    copies, slots = Batch(load_game(f"arcade/{name}"), 64), np.arange(64)
    draw, plan = np.random.default_rng(0).integers, np.zeros(depth, np.int64)

    def choose(batch):
        lines = np.repeat(draw(6, size=(depth // 2, 64)), 2, axis=0)
        lines[:, 0], lines[:, 1] = np.roll(plan, -1), cabinet.UP
        copies.take(batch, 0 * slots)
        for actions in lines:
            copies.step(slots, actions)
        plan[:] = lines[:, (copies.log.returns[:, 0] + 10 * copies.log.plies).argmax()]
        return plan[0]

    return choose


def catcher(batch):
    state = batch.states[0]
    gap = np.clip(state.column + state.right * (state.row < 8), 0, 9) - state.paddle
    return [cabinet.NOOP, cabinet.RIGHT, cabinet.LEFT][np.sign(gap)]


@pytest.mark.parametrize("name", SOLO)
def test_every_frame_equals_minatars(name):
    draw = np.random.default_rng(0).integers
    for seed in range(2 if name == "freeway" else 60):
        assert follow(name, seed, lambda _: draw(6), 3000).is_over
    # Good play reaches what random play never does: new walls and waves, and higher speeds.
    least = {"breakout": 35, "asterix": 40, "freeway": 10, "seaquest": 10, "space_invaders": 120}
    choose = catcher if name == "breakout" else seer(name, 40 if name == "freeway" else 12)
    assert any(follow(name, seed, choose, 1200).score >= least[name] for seed in range(40))


@pytest.mark.parametrize("level", [3, 12, 25])
def test_a_crowded_sea_and_a_full_crew_are_as_in_minatar(level):
    def prepare(state, env):
        state.level = env.ramp_index = level
        state.aboard = env.diver_count = 6
        env.e_spawn_speed, env.move_speed = max(1, 20 - level), max(2, 5 - level // 2)

    choose = seer("seaquest", 8)
    states = [follow("seaquest", seed, choose, 400, prepare) for seed in range(6)]
    assert max(state.level for state in states) > level
    # Afloat, it is safe while the sea fills up.
    full = follow("seaquest", 0, lambda _: cabinet.FIRE, 1500, prepare)
    assert full.swimmers[:, 0].nonzero()[0].max() < 0.85 * len(seaquest.Sea().swimmers)


def test_aliens_that_land_end_the_game_as_in_minatar():
    def prepare(state, env):
        state.aliens = 0b11 << 81 | 1 << 72
        env.alien_map[:] = 0
        env.alien_map[8, 1:3] = env.alien_map[7, 2] = 1

    for action in (cabinet.RIGHT, cabinet.LEFT, cabinet.NOOP):
        assert follow("space_invaders", 1, lambda _, a=action: a, 300, prepare).is_over


@pytest.mark.parametrize("name", ["breakout", "seaquest", "space_invaders", "pong:frames=100"])
def test_the_contract_holds(name, monkeypatch):
    monkeypatch.setattr(conformance, "_GAMES", 4)
    assert conformance.survey(load_game(f"arcade/{name}")).games


def test_a_search_cannot_foresee_luck():
    from arena.agents.search.ismcts import Ismcts

    game = load_game("arcade/asterix")
    positions = [arena.Position(game, seed) for seed in range(5)]
    assert len(set(decide(Ismcts(sims=300), positions))) == 1
    with pytest.raises(arena.InputError, match="try random, ismcts"):
        arena.tournament("arcade/asterix", ["mcts"])


def rally(moves, **fields):
    position = arena.Position(load_game("arcade/pong:sticky=0"))
    vars(position.state).update(fields)
    for move in moves.split():
        position.play(position.parse(move))
    return position


@pytest.mark.parametrize(
    ("move", "row", "points"), [("noop", 3, 0), ("up", 5, 0), ("down", 3, 0), ("fire", 3, 0)]
)
def test_a_paddles_ends_steer_the_ball(move, row, points):
    """The ball meets row 4 on its way up: a still paddle's middle, or a moved one's end."""
    position = rally(f"{move} noop", row=4, column=1, down=-1, right=-1)
    assert (position.state.row, position.state.column, position.returns) == (row, 2, [points] * 2)


def test_a_miss_scores_and_the_last_point_ends_the_game():
    assert rally("noop noop", row=7, column=1, right=-1).returns == [-1, 1]
    position = rally("noop noop", row=0, column=8, right=1, points=[4, 2])
    assert position.is_over and position.returns == [3, -3]


def test_rallies_speed_up_and_the_trail_shows_it():
    seen = rally("noop noop", row=4, column=2, down=1, right=1, hits=6).observation(0)
    assert np.argwhere(seen[..., 2]).tolist() == [[7, 5]]
    assert np.argwhere(seen[..., 3]).tolist() == [[4, 2], [5, 3], [6, 4]]


def test_the_seats_of_pong_are_mirror_images_and_see_no_sealed_move():
    position = rally("up down up noop")
    assert (position.observation(0)[:, ::-1, [1, 0, 2, 3]] == position.observation(1)).all()
    assert (rally("up").observation(1) == rally("down").observation(1)).all()
