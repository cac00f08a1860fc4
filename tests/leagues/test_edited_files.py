"""Files of results after people have trimmed, corrected or padded them."""

import csv
from pathlib import Path

import pytest

import arena


@pytest.fixture
def edited(in_scratch_folder):
    arena.tournament("leduc_poker", ["random"] * 3, games=20, out="r.db", workers=1)
    arena.export("r.db", out="whole.csv")

    def edited(edit):
        with Path("whole.csv").open() as whole, Path("edited.csv").open("w") as out:
            rows = [edit(row) for row in csv.DictReader(whole)]
            (writer := csv.DictWriter(out, rows[0])).writeheader()
            writer.writerows(rows)
        return "edited.csv"

    return edited


@pytest.mark.parametrize(
    "edit",
    [
        lambda row: {head: cell for head, cell in row.items() if head != "seed"},
        lambda row: row | {"seed": row["seed"][:15].ljust(len(row["seed"]), "0")},
    ],
)
def test_an_export_without_its_exact_seeds_rates_as_before_and_counts_once(edited, edit):
    whole, found = arena.ratings("r.db"), arena.ratings(edited(edit))
    assert found.order == "mean_return" and arena.ratings("r.db", "edited.csv").games == 60
    for one, other in zip(found.standings, whole.standings, strict=True):
        assert one.return_high == pytest.approx(other.return_high)


def test_an_export_without_its_moves_is_not_taken_for_another_programs_table(edited):
    with pytest.raises(arena.InputError, match="without the column moves"):
        arena.ratings(edited(lambda row: {h: cell for h, cell in row.items() if h != "moves"}))


def test_a_corrected_result_is_not_counted_beside_the_original(edited):
    file = edited(lambda row: row | {"return_0": "0.5"} if row["id"] == "7" else row)
    with pytest.raises(arena.InputError, match=r"r\.db and edited\.csv give one game different"):
        arena.ratings(file, "r.db")


def test_byes_are_no_players():
    rows = "Ada,Bo,1-0", "Cy,BYE,1-0", "Bo,Cy,0-1", "Ada,(spielfrei),1-0", "Cy,Ada,1/2-1/2"
    Path("swiss.csv").write_text("\n".join(["White,Black,Result", *rows]))
    results = arena.ratings("swiss.csv")
    assert {row.name: row.points for row in results.standings} == {"Ada": 1.5, "Bo": 0, "Cy": 1.5}
    assert [skipped.line for skipped in results.skipped] == [3, 5]


def test_a_choice_of_one_or_two_names_the_side():
    Path("votes.csv").write_text("model_a,model_b,choice\nx,y,1\ny,x,2\nx,y,2\ny,x,tie\n")
    assert {row.name: row.points for row in arena.ratings("votes.csv").standings}["x"] == 2.5


def test_what_is_no_file_of_results_is_refused_with_the_cause():
    Path("votes.jsonl").write_text('{"model_a": "x", "model_b": "y", "winner": "model_a"}\n')
    with pytest.raises(arena.InputError, match="save its games as CSV"):
        arena.ratings("votes.jsonl")
    with pytest.raises(arena.InputError, match="each file as an argument"):
        arena.ratings(["a.db", "b.db"])
