import pytest

import arena


@pytest.mark.parametrize(
    ("game", "over", "going", "cause"),
    [
        ("chess", "8/8/8/3k4/8/8/3N4/4K3 w - -", "e4", "insufficient material"),
        ("tic_tac_toe", "a1 b1 a2 b2 a3", "a1", "over"),
    ],
)
def test_a_finished_position_is_noted_and_the_rest_are_analysed(game, over, going, cause, caplog):
    first, second = arena.analyse(game, "random", positions=[over, going])
    assert cause in first.note and cause in caplog.text and not first.move
    assert second.move and second.seat == 1 and "note" not in second.to_dict()
    with pytest.raises(arena.InputError, match=cause):
        arena.analyse(game, "random", moves=over)
