"""Users' environments: their masks, generators, wrappers, teams and older interfaces."""

import copy
import functools
import random
from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo
import pytest
import toy_environments as toys
from gymnasium import spaces, wrappers
from pettingzoo.utils import BaseParallelWrapper, conversions

import arena
from arena.games.adapters import libraries, traits, trials
from arena.games.conformance import follows_seed
from harness import after, stored

TOYS = Path(toys.__file__)
PAIR, BITS = spaces.MultiDiscrete([3, 2], start=[1, 0]), spaces.MultiBinary(3)


def adapted(make, **declared):
    return libraries.adapt(make(), make, declared, "toy")


def marks(*rows):
    return tuple(np.array(row, np.int8) for row in rows)


def offered(space, mask, place):
    """What the environment is given for each legal action."""
    given = []
    game = adapted(lambda: toys.Masked(copy.deepcopy(space), mask, place, given.append))
    for action in arena.Position(game).legal_actions:
        arena.Position(game).play(action)
    assert all(map(space.contains, given))
    return sorted(tuple(spaces.flatten(space, action)) for action in given)


def sampled(space, mask):
    space.seed(0)
    return sorted({tuple(spaces.flatten(space, space.sample(mask))) for _ in range(200)})


@pytest.mark.parametrize(
    ("space", "mask"),
    [
        (spaces.Discrete(4, start=-1), *marks([0, 1, 0, 1])),
        (spaces.Discrete(4), *marks([0, 0, 0, 0])),
        (PAIR, marks([1, 0, 1], [0, 1])),
        (PAIR, marks([0, 1, 1], [0, 0])),
        (spaces.MultiDiscrete([[2, 3], [2, 2]]), (marks([1, 1], [0, 1, 1]), marks([0, 1], [1, 0]))),
        (BITS, *marks([0, 2, 1])),
        (spaces.Tuple([spaces.Discrete(3), BITS]), (None, *marks([2, 1, 0]))),
        (spaces.Dict(a=PAIR, b=spaces.Discrete(2)), {"a": marks([1, 1, 0], [0, 1]), "b": None}),
        (spaces.Box(-1, 1, (2,), int), None),
    ],
)
def test_a_mask_allows_what_gymnasium_samples_under_it(space, mask):
    assert offered(space, mask, "info") == sampled(space, mask)


@pytest.mark.parametrize(
    ("space", "flat", "mask"),
    [
        (spaces.Discrete(3), [True, False, True], *marks([1, 0, 1])),
        (PAIR, [False, True, True, True, False], marks([0, 1, 1], [1, 0])),
        (BITS, [True, True, False, True, True, False], *marks([2, 1, 0])),
    ],
)
def test_sb3_contribs_masks_list_each_parts_choices_in_a_row(space, flat, mask):
    assert offered(space, flat, "method") == sampled(space, mask)


@pytest.mark.parametrize("mask", [[0, 3], [1] * 5, [0, 1, 2, 3], [-np.inf, 0, 0, 0]])
def test_a_mask_that_does_not_fit_is_refused(mask):
    with pytest.raises(arena.InputError, match=r"does not fit Discrete\(4\)"):
        offered(spaces.Discrete(4), mask, "info")


@pytest.mark.parametrize("place", ["observation", "info", "method"])
@pytest.mark.parametrize("stacks", [False, True])
def test_a_mask_is_found_under_wrappers(place, stacks):
    def make():
        env = wrappers.TimeLimit(toys.Masked(spaces.Discrete(4), *marks([0, 1, 0, 0]), place), 9)
        env = wrappers.FrameStackObservation(env, 2) if stacks else wrappers.FlattenObservation(env)
        return wrappers.RecordEpisodeStatistics(env)

    game = adapted(make)
    assert after(game).legal_actions == [1]
    assert after(game, "1").legal_actions == [2 if place == "observation" else 1]


@pytest.mark.parametrize("count", [2, 4])
def test_a_wrapper_that_changes_the_actions_must_give_its_own_mask(count):
    def make(**own):
        env = toys.Masked(spaces.Discrete(4), [0, 0, 0, 1], "method")
        env = wrappers.TransformAction(env, lambda action: 3 - action, spaces.Discrete(count))
        vars(env).update(own)
        return wrappers.TimeLimit(env, 9)

    with pytest.raises(arena.InputError, match=r"of Masked is not for .* TransformAction"):
        adapted(make)
    own = functools.partial(make, action_masks=lambda: np.arange(count) == 0)
    assert after(adapted(own)).legal_actions == [0]


def test_a_mask_may_be_a_property_or_an_attribute_that_reset_sets():
    class Property(toys.Masked):
        action_masks = property(lambda self: np.arange(4) > self.time)

    class Attribute(toys.Masked):
        def look(self):
            self.action_masks = np.arange(4) > self.time
            return super().look()

    for kind in Property, Attribute:
        env = functools.partial(kind, spaces.Discrete(4), None, "")
        game = adapted(lambda env=env: wrappers.StickyAction(env(), 0))
        assert (after(game).legal_actions, after(game, "1").legal_actions) == ([1, 2, 3], [2, 3])


@pytest.mark.parametrize(
    ("seen", "reward", "message"),
    [([0], 0, "too few"), ([0] * 3, 0, "too many"), ([0] * 2, None, "gave the reward None")],
)
def test_a_step_that_does_not_fit_is_named(seen, reward, message):
    def make():
        env = toys.Masked(spaces.Discrete(2), None, "")
        env.observation_space = spaces.Box(0, 1, (2,))
        env.step = lambda action: (np.float32(seen), reward, False, False, {})
        return env

    game = adapted(make)
    state = game.start()
    with pytest.raises(arena.InputError, match=message):
        game.apply(state, 0)
        game.observe(state, 0, np.zeros(2))


def test_a_factory_with_kwargs_takes_any_option_beside_the_traits():
    Path("lake.py").write_text(
        "import gymnasium\ndef env(**kwargs): return gymnasium.make('FrozenLake-v1', **kwargs)"
    )
    for head in "lake.py:env,", "gym/FrozenLake-v1:":
        game = arena.load_game(f'{head}desc=["SFF","FHG"],is_slippery=false,max_plies=7')
        assert (game.observation_shape, game.max_plies) == ((6,), 7)
        assert after(game, "2 2 1").returns == [1]


def test_a_mask_is_found_under_pettingzoos_wrappers_and_conversions():
    class Blind(BaseParallelWrapper):
        def observation_space(self, agent):
            return spaces.Discrete(1)

        def reset(self, seed=None, options=None):
            return dict.fromkeys(self.env.reset(seed)[0], 0), {}

        def step(self, actions):
            seen, *rest = self.env.step(actions)
            return dict.fromkeys(seen, 0), *rest

    def make():
        env = pettingzoo.make("aec", "classic/tictactoe-v3")
        return Blind(conversions.turn_based_aec_to_parallel(env))

    position = after(adapted(make), "4 0 0")  # The seat that waits has only action 0.
    assert position.legal_actions == [0, 1, 2, 3, 5, 6, 7, 8]


def test_global_generators_give_the_game_of_their_seed_however_games_interleave():
    import torch

    game = adapted(lambda: toys.Dice(own=False, torch=True))
    positions = [arena.Position(game, seed) for seed in range(4)]
    while live := [position for position in positions if not position.is_over]:
        for position in live:
            position.play(0)
    for seed, position in enumerate(positions):
        env, total, is_over = toys.Dice(own=False, torch=True), 0.0, False
        for sow in random.seed, np.random.seed, torch.manual_seed:
            sow(seed)
        env.reset()
        while not is_over:
            _, reward, is_over, *_ = env.step(0)
            total += reward
        assert position.returns == [total]


def test_the_callers_generators_are_left_as_they_were():
    import torch

    def draws(game):
        for sow in random.seed, np.random.seed, torch.manual_seed:
            sow(5)
        for _ in range(3):  # Normal draws come in pairs, of which one is kept for later.
            yield random.gauss(0, 1), np.random.normal(), torch.rand(1).item()
            if game:
                after(game, "0 0")

    assert list(draws(adapted(lambda: toys.Dice(torch=True)))) == list(draws(None))


@pytest.mark.parametrize("name", ["Dice", "normalised"])
def test_a_seed_gives_the_same_games_whatever_the_workers(name):
    for workers in (1, 2):
        arena.tournament(
            f"{TOYS}:{name}", ["random"], games=6, out=f"{workers}.db", workers=workers
        )
    first, second = ([game.returns for game in stored(f"{n}.db")] for n in (1, 2))
    assert first == second and len(set(map(tuple, first))) == 6
    game = arena.load_game(f"{TOYS}:{name}")
    for record in reversed(stored("1.db")):
        position = arena.Position(game, record.seed)
        for move in record.moves:
            position.play(position.parse(move))
        assert position.returns == record.returns


def test_frozen_normalisers_still_normalise():
    game = arena.load_game(f"{TOYS}:normalised")
    seen, rng = [], np.random.default_rng(0)
    for seed in range(1000, 1100):
        position = arena.Position(game, seed)
        while not position.is_over:
            seen.append(position.observation(0))
            position.replay(rng.integers(game.actions))
    assert np.mean(seen, axis=0) == pytest.approx([0] * 3, abs=0.4)
    assert np.std(seen, axis=0) == pytest.approx([1] * 3, abs=0.25)


def test_rewards_that_only_last_shows_are_named():
    [problem] = arena.check(f"{TOYS}:Bids,habit=bypasses").problems
    assert "rewards are lost: last() pays north" in problem


@pytest.mark.parametrize("habit", ["none", "hoards", "lingers"])
def test_harmless_slips_in_an_aec_environment_leave_its_returns(habit):
    position = after(arena.load_game(f"{TOYS}:Bids,habit={habit}"), "0 0 2 1")
    assert position.is_over and position.returns == pytest.approx([0.98, -1.02])


def test_the_old_interface_tells_a_win_from_the_clock():
    game = arena.load_game(f"{TOYS}:Corridor")
    won, late = after(game, "1 0 1 1"), after(game, "0 0 1 0 0 1")
    assert [(p.is_over, p.returns, game.timed_out(p.state)) for p in (won, late)] == [
        (True, [1], False),
        (True, [0], True),
    ]


def test_an_old_parallel_environment_plays_on_as_its_agents_leave():
    game = arena.load_game(f"{TOYS}:Hunt")
    position = after(game, "3 0 3 3 3")
    assert (position.returns, position.legal_actions) == ([2, 1, 2], [0, 1, 3])
    assert position.observation(0).tolist() == [0, 1, 1, 0]
    assert game.global_state(position.state).tolist() == [1, 3]
    for _ in range(2):
        position.play(0)
    assert position.is_over and game.global_state(position.state).tolist() == [1, 3]


def test_a_copy_keeps_its_observation_when_the_environment_reuses_the_list():
    position = after(arena.load_game(f"{TOYS}:Corridor,hidden=false,deterministic=true"), "1")
    twin = position.copy()
    position.play(1)
    assert (twin.observation(0)[0], position.observation(0)[0]) == (1, 2)


def test_a_vector_or_a_shared_environment_is_refused_with_advice():
    with pytest.raises(arena.InputError, match="a new environment at each call"):
        adapted(functools.cache(toys.Corridor))
    with pytest.raises(arena.InputError, match="give a single environment"):
        adapted(lambda: gymnasium.make_vec("CartPole-v1", 2))


@pytest.mark.parametrize(
    ("spec", "teams", "simultaneous"),
    [
        ("Lift", [0, 0], True),
        ("Lift,continuous=true", [0, 0], True),
        ("lift_in_turns", [0, 0], True),
        ("Lift,teams=each", [0, 1], True),
        ("Lift,pay=opposed", [0, 1], True),
        ("Lift,pay=drawn", [0, 1], True),
        ("Hunt", [0, 0, 0], True),
        ("Hunt,pay=survival", [0, 1, 2], True),
        ("Bids", [0, 1], False),
        ("wrapped_particles", [0, 0, 0], True),
        ("wrapped_particles,name=simple_tag-v4,kind=aec", [0, 0, 0, 1], True),
    ],
)
def test_teams_are_recognised_and_listed(spec, teams, simultaneous):
    [listing] = arena.list_games(f"{TOYS}:{spec}")
    assert (listing.traits["teams"], listing.traits["simultaneous"]) == (teams, simultaneous)


def test_pettingzoos_cooperative_games_are_one_team():
    names = [n for n in pettingzoo.parallel_registry if n.startswith(("sisl/", "butterfly/"))]
    assert len(names) == 5 and {traits.known(name, {}).teams for name in names} == {"all"}


def test_a_file_keeps_the_teams_that_it_was_begun_with(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(trials, "is_cooperative", lambda driver: False)
        arena.tournament(f"{TOYS}:Lift", ["random"] * 2, games=2, out="r.db", workers=1)
    arena.tournament(f"{TOYS}:Lift", ["random"] * 2, games=6, out="r.db", workers=1)
    assert [len(set(record.players)) for record in stored("r.db")] == [2] * 6


def test_what_a_file_draws_as_it_loads_is_the_same_in_every_worker():
    Path("drawn.py").write_text(
        TOYS.read_text() + "BONUS = random.random()\n"
        "def make(): return wrappers.TransformReward(Dice(), lambda reward: BONUS)"
    )
    before = random.getstate()
    arena.load_game("drawn.py:make")
    assert random.getstate() == before
    arena.tournament("drawn.py:make", ["random"], games=8, out="r.db", workers=2)
    bonuses = [record.returns[0] / len(record.moves) for record in stored("r.db")]
    assert bonuses == pytest.approx([random.Random(0).random()] * 8)


def test_check_notices_what_is_carried_over_a_reset():
    class Tiring(toys.Corridor):
        games = 0

        def reset(self):
            self.games += 1
            return super().reset()

        def step(self, action):
            seen, _, *rest = super().step(action)
            return seen, 1 / self.games, *rest

    assert follows_seed(adapted(toys.Dice)) and not follows_seed(adapted(Tiring))
