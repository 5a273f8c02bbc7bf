import pytest

from tests.formats.writers import TYPED, WRITERS

ROUTE = "tables/columns"


def column(name, kind, examples, low=None, high=None):
    counted = {"n_distinct": len(examples), "examples": examples}
    return {"name": name, "kind": kind, **counted, "min": low, "max": high}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_every_format_is_described_alike(result, write):
    table = {
        "id": [2**60 + 1, 3, 3],
        "code": ["007", "7", None],
        "score": [0.5, None, -1],
        "won": [True, False, True],
    }
    assert result(ROUTE, write(table)) == {
        "n_rows": 3,
        "columns": [
            column("id", "integer", [3, 2**60 + 1], 3, 2**60),
            column("code", "text", ["007", "7"]),
            column("score", "number", [-1, 0.5], -1, 0.5),
            column("won", "boolean", [False, True]),
        ],
    }


@pytest.mark.parametrize("write", [*TYPED.values(), WRITERS["records"]])
def test_lists_and_many_values(result, write):
    lists, numbers = result(ROUTE, write({"p": [[0.5, 0.5]] * 50, "n": range(50)}))["columns"]
    assert lists == column("p", "list", [])
    assert (numbers["n_distinct"], numbers["examples"]) == (50, list(range(20)))


@pytest.mark.parametrize(
    "body",
    [
        "Results, by row\n\nname;p;q\na;0,5;1\nb;0,25;2\n",
        "Results;;\n;;\nname;p;q\na;0,5;1\nb;0,25;2\n",
        "sep=,\nname,p,q\na,0.5,1\n,,\nb,0.25,2",
    ],
)
def test_the_header_is_found_from_the_shape_of_the_rows(result, body):
    name, p, _ = result(ROUTE, body)["columns"]
    assert (name["name"], p) == ("name", column("p", "number", [0.25, 0.5], 0.25, 0.5))


def test_one_column_beside_an_index(result):
    answer = result(ROUTE, ",mass\n1,0.93\n2,0.85\n")
    assert (answer["n_rows"], [each["name"] for each in answer["columns"]]) == (2, ["", "mass"])


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_words_among_numbers_are_counted_and_located(result, write):
    table = {
        "sales": ["12", "7", "error", "7", "n/a", None],
        "names": ["a", "b", "c", "7", "d", "e"],
        "gaps": ["1", "NULL", "0", "?", "1", "1"],
    }
    sales, names, gaps = result(ROUTE, write(table))["columns"]
    assert sales["kind"] == "text"
    assert sales["stray_words"].pop("place") in ("Line 3", "Line 4", "Row 3", "Record 3")
    rest = {"kind": "integer", "n_distinct": 2, "examples": [7, 12], "min": 7, "max": 12}
    assert sales["stray_words"] == {"n_rows": 2, "first": "error", "rest": rest}
    assert "stray_words" not in names
    assert gaps == column("gaps", "integer", [0, 1], 0, 1)


def test_only_the_first_columns_with_words_get_a_place(result):
    lines = [",".join(f"{cell}{n}" for n in range(12)) for cell in ("c", "1", "2", "x", "3")]
    places = [each["stray_words"]["place"] for each in result(ROUTE, "\n".join(lines))["columns"]]
    assert places == ["Line 4"] * 10 + [None] * 2
