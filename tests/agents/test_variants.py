from pathlib import Path

import numpy as np
import pytest

import arena
from arena.agents.advice import fitting_agent
from arena.agents.search.ismcts import Ismcts
from arena.agents.search.mcts import Mcts
from arena.agents.search.presets import STRONG
from arena.agents.search.rules import options
from arena.games.registry import GAMES
from harness import after, child, decide, every_position, interpreted, load_game, solver, stored

PUZZLES = Path(__file__).parents[1] / "support/toy_puzzles.py"
NEUTRAL = {
    "rave": 0, "prior": 0, "bias": 0, "implicit": 0, "widen": 0, "heavy": 1, "difference": 0,
    "minimax_playout": 0, "minimax_expand": 0, "minimax_backup": 0, "subtrees": "off", "macros": "",
}  # fmt: skip


def puzzle(name):
    return arena.Position(load_game(f"{PUZZLES}:{name}"))


def share(name, action, seeds=20, agent=Mcts, **settings):
    """Of seeds with which the first move is this one."""
    return np.mean(
        [decide(agent(**settings), [puzzle(name)], seed)[0][0] == action for seed in range(seeds)]
    )


def played(name, **settings):
    position = puzzle(name)
    while not position.is_over:
        position.play(decide(Mcts(**settings), [position], len(position.history))[0][0])
    return position.returns[0]


@pytest.mark.parametrize("option", [*NEUTRAL.items(), ("cutoff", 1000), ("threads", 1)], ids=str)
def test_an_option_at_its_neutral_value_is_plain_uct(option, monkeypatch):
    """Even in the search that is compiled with the rules."""
    positions = [
        after(load_game("connect_four"), moves) for moves in ("", "4 4 3 5", "1 2 1 2 7 2")
    ]
    plain, agent = decide(Mcts(sims=2000), positions), Mcts(sims=2000, **dict([option]))
    assert decide(agent, positions) == plain
    on = dict([option] if option[0] != "threads" else [])
    monkeypatch.setattr(
        Mcts, "rules", lambda _, *size, **more: options.new_rules(*size, **on, **more)
    )
    assert decide(agent, positions) == plain


@pytest.mark.parametrize(
    "settings",
    [{"minimax_expand": 3}, {"minimax_expand": 3, "minimax_visits": 5}, {"minimax_backup": 3}],
    ids=str,
)
def test_minimax_finds_a_shallow_trap(settings):
    sims = 300
    assert (
        share("Trap", 0, 10, sims=sims) >= 0.9
        and share("Trap", 0, 10, sims=sims, **settings) <= 0.2
    )


def test_minimax_in_playouts_springs_the_trap():
    position = after(load_game(f"{PUZZLES}:Trap"), "0")
    [plain], [hybrid] = (decide(Mcts(sims=10, minimax_playout=d), [position]) for d in (0, 2))
    assert hybrid[:2] == (3, 1) and plain[1] <= 0


@pytest.mark.parametrize(
    "settings",
    [
        {"minimax_expand": 2, "minimax_visits": 0, "minimax_backup": 2},
        {"minimax_backup": 3, "minimax_playout": 1},
        {
            "rave": 100,
            "implicit": 0.5,
            "prior": 2,
            "bias": 1,
            "widen": 0.5,
            "heavy": 2,
            "cutoff": 3,
        },
    ],
    ids=["expand", "backup", "informed"],
)
def test_every_proof_still_equals_minimax(settings):
    game, solve = interpreted(load_game("tic_tac_toe")), solver()
    positions, proofs = every_position(game)[::11], 0
    for position, found in zip(
        positions, decide(Mcts(sims=60, **settings), positions), strict=True
    ):
        action, value, proven, _ = found
        proofs += proven
        assert (
            not proven
            or value
            == solve(position)[position.seat]
            == solve(child(position, action))[position.seat]
        )
    assert proofs > len(positions) / 2


def test_mcts_t_walks_a_long_chain():
    found = [
        decide(Mcts(sims=250, solver=False, subtrees=s), [puzzle("Chain")])[0] for s in ("off", "t")
    ]
    assert found[0][1] < 0.1 and found[1][:2] == (0, 1) and found[1][3] < 250


def test_mcts_t_plus_does_not_go_round_loops():
    values = [
        decide(Mcts(sims=200, subtrees=s), [puzzle("Loop")])[0][1] for s in ("off", "t", "t+")
    ]
    assert values == [0, 0, 1]


@pytest.mark.parametrize(
    "settings",
    [
        {"macros": "game"},
        {"macros": "game", "widen": 0.3},
        {"macros": f"{'left ' * 12};{' right' * 24}"},
    ],
    ids=["own", "widened", "given"],
)
def test_macros_fetch_the_key_and_open_the_door(settings):
    assert decide(Mcts(sims=300), [puzzle("KeyAndDoor")])[0][1] == 0
    [(action, value, *_)] = decide(Mcts(sims=300, **settings), [puzzle("KeyAndDoor")])
    assert action == 0 and value > 0.05
    assert settings["macros"] != "game" or played("KeyAndDoor", sims=300, **settings) == 1


@pytest.mark.parametrize(
    "settings",
    [{"prior": 20}, {"bias": 5}, {"widen": 0.2}, {"heavy": 200}, {"cutoff": 0}, {"implicit": 0.5}],
    ids=str,
)
def test_the_heuristic_opens_a_lock_that_random_playouts_cannot(settings):
    assert played("Lock", sims=40) < 1 == played("Lock", sims=40, c=0.5, **settings)


def test_implicit_minimax_sees_through_a_guess_that_bias_believes():
    assert (
        share("Mirage", 0, 5, sims=60, c=0.1, bias=50)
        == 1
        == share("Mirage", 1, 5, sims=60, c=0.1, implicit=0.5)
    )


def test_rave_learns_of_moves_from_their_later_use():
    def ripe(**settings):
        return np.mean(
            [decide(Mcts(sims=80, **settings), [puzzle("Basket")], s)[0][0] < 6 for s in range(30)]
        )

    assert ripe(rave=1000, c=0.1) >= 0.95 and max(ripe(c=0.1), ripe()) <= 0.6


@pytest.mark.parametrize("agent", [Mcts, Ismcts])
def test_difference_rewards_hear_one_seat_in_a_crowd(agent):
    assert (
        share("Crowd", 1, agent=agent, sims=30) <= 0.8
        and share("Crowd", 1, agent=agent, sims=30, difference=1) >= 0.95
    )


def test_ismcts_takes_the_rules_of_playouts():
    assert (
        share("Lock", 0, agent=Ismcts, sims=30, cutoff=0)
        == 1
        > 2 * share("Lock", 0, agent=Ismcts, sims=30)
    )


def test_variants_are_the_same_search_compiled_and_interpreted():
    game = load_game("connect_four")
    agent = Mcts(sims=300, rave=50, implicit=0.3, prior=3, bias=0.2, heavy=2, cutoff=9)
    [fast], [slow] = (decide(agent, [after(g, "4 4 3")]) for g in (game, interpreted(game)))
    assert fast == pytest.approx(slow)


def test_threads_share_the_simulations_keep_proofs_and_repeat():
    game, agent = load_game("connect_four"), Mcts(sims=30_000, threads=3)
    found = decide(agent, [after(game), after(game, "4 4 3 3")])
    assert found == decide(agent, [after(game), after(game, "4 4 3 3")])
    assert (
        (found[0][0], found[0][3]) == (3, 30_000)
        and found[1][0] in (1, 4)
        and found[1][1:3] == (1, True)
    )
    results = arena.tournament("leduc_poker", ["ismcts:threads=2", "random"], games=200, workers=1)
    assert results.standings[0].name == "ismcts:threads=2"


def test_the_strong_preset_beats_plain_uct_and_yields_to_options():
    agents = ["mcts:preset=strong,sims=500", "mcts:sims=500"]
    assert arena.tournament("hex:size=7", agents, games=40, out="r.db", workers=1).match.elo > 150
    assert {game.reason for game in stored("r.db")} == {"finished"}
    position = [after(load_game("hex:size=7"))]
    assert decide(Mcts(preset="strong", rave=0, c=1.4), position) == decide(Mcts(), position)
    assert fitting_agent(position[0].game, 5) == "mcts:sims=800,preset=strong"
    for name, kind in GAMES.items():
        assert kind not in STRONG or not Mcts(**STRONG[kind]).refusal(load_game(name))


@pytest.mark.parametrize(
    ("game", "agent", "reason"),
    [
        ("openspiel/connect_four", "mcts:prior=1", "has no heuristic, so it takes no option prior"),
        ("liars_dice", "ismcts:cutoff=3", "has no heuristic"),
        ("openspiel/pig", "mcts:minimax_expand=2", "without chance"),
        ("deep_sea_treasure:slip=0.1", "mcts:implicit=0.5", "has chance"),
        ("hex", "mcts:subtrees=t+", "no solo game"),
        ("waypoint_race", "mcts:macros=game", "defines no macros"),
        ("waypoint_race", "mcts:macros=up lft", "did you mean 'left'"),
        ("hex", "mcts:difference=1", "no team"),
        ("openspiel/hex", "mcts:threads=2", "runs in Python"),
        ("hex", "mcts:minimax_backup=2,solver=false", "need the solver"),
        ("hearts", "ismcts:rave=1", "unknown ismcts option"),
        ("hex", "momcts", "has one objective"),
        ("waypoint_race", "momcts:weights=1 2", "a number for each"),
        ("waypoint_race", "momcts:target=a b c", "must be numbers"),
    ],
)
def test_what_a_game_cannot_support_is_refused_with_the_reason(game, agent, reason):
    with pytest.raises(arena.InputError, match=reason):
        arena.tournament(game, [agent, "random"])
