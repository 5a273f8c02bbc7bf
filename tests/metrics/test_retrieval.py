"""Retrieval against trec_eval, in every shape and format."""

import io
import json
import tracemalloc

import ir_measures
import numpy as np
import pandas as pd
import pytest
from pyarrow.parquet import ParquetFile
from scipy import stats

from app.core.budget import Budget
from app.decoding.arrow.id_columns import plain_size
from tests.formats.writers import TYPED, WRITERS, parquet
from tests.metrics.agreement import difference
from tests.metrics.runs import Run

EVALUATE = "ranking/evaluate"
MEASURES = {
    "ndcg_score": ir_measures.nDCG,
    "ndcg_score@5": ir_measures.nDCG @ 5,
    "mean_average_precision": ir_measures.AP,
    "mean_average_precision@5": ir_measures.AP @ 5,
    "mean_reciprocal_rank": ir_measures.RR,
    "precision_at_k@3": ir_measures.P @ 3,
    "precision_at_k@30": ir_measures.P @ 30,
    "recall_at_k@10": ir_measures.R @ 10,
    "hit_rate_at_k@1": ir_measures.Success @ 1,
    "hit_rate_at_k@5": ir_measures.Success @ 5,
    "r_precision": ir_measures.Rprec,
}
QUERY = f"/v1/{EVALUATE}?metrics={','.join(MEASURES)}"
FOUND = {"retrieved": [["a", "b"]], "relevant": [["b"]]}
LONG = {"query": [1, 1, 2], "item": ["a", "b", "a"], "y_true": [0, 1, 1], "y_score": [2, 1, 1]}


def trec_eval(run, name):
    """Each query's figure."""
    scores = {query: each for query, each in run.scores.items() if each}
    found = ir_measures.pytrec_eval.iter_calc([MEASURES[name]], run.grades, scores)
    by_query = {each.query_id: each.value for each in found}
    return np.array([by_query[query] for query in run.grades])


def values(answer):
    return {name: figure["value"] for name, figure in answer["metrics"].items()}


def codes(answer):
    return {note["code"] for note in answer["notes"]}


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("tied", [False, True])
def test_agrees_with_trec_eval(client, seed, tied):
    run = Run.simulate(np.random.default_rng(seed), tied=tied)
    fields = run.joined() | {"ties": "by_id"} if tied else run.ids()
    found = client.result(EVALUATE, **fields, metrics=list(MEASURES))
    expected = {name: trec_eval(run, name).mean() for name in MEASURES}
    assert values(found) == pytest.approx(expected, rel=1e-12)
    assert found["n_samples"] == 30


@pytest.mark.parametrize("seed", range(4))
def test_every_shape_gives_one_answer(client, seed):
    random = np.random.default_rng(seed)
    run = Run.simulate(random).without_misses()
    order = random.permutation(len(run.joined()["query"]))
    shuffled = {field: [column[row] for row in order] for field, column in run.joined().items()}
    anonymous = {field: column for field, column in run.joined().items() if field != "item"}
    shapes = [run.ids(), run.rows(), run.joined(), run.stacked(), shuffled, anonymous]
    first, *others = (
        client.result(EVALUATE, **each, metrics=list(MEASURES), confidence=0.9) for each in shapes
    )
    for other in others:
        assert difference(other["metrics"], first["metrics"]) is None


@pytest.mark.parametrize("shape", ["ids", "rows", "joined", "stacked"])
def test_every_format_gives_one_answer(client, shape):
    fields = getattr(Run.simulate(np.random.default_rng(0)), shape)()
    expected = client.result(EVALUATE, **fields, metrics=list(MEASURES))
    writers = WRITERS if "query" in fields else TYPED | {"ndjson": WRITERS["ndjson"]}
    bodies = [write(fields) for write in writers.values()]
    for body in [*bodies, pd.DataFrame(fields).to_csv()]:
        assert difference(client.post(QUERY, content=body).json(), expected) is None


@pytest.mark.parametrize(
    ("cells", "query"),
    [
        (['"[""7"", ""8""]"', "[8]"], ""),
        (["['7' '8']", "8"], ""),
        (["[7 8]", '"[np.int64(8), np.int64(9)]"'], ""),
        (['"{7,8}"', "[8.0]"], ""),
        (["7|8", "8|9"], "?label_separator=|"),
    ],
)
def test_lists_of_ids_in_cells(client, cells, query):
    body = "retrieved,relevant\n" + ",".join(cells)
    answer = client.post(f"/v1/ranking/mean_reciprocal_rank{query}", content=body).json()
    assert answer["value"] == 0.5


@pytest.mark.parametrize("is_repeated", [False, True])
def test_parquet_ids_are_unpacked_only_if_that_is_safe(is_repeated):
    ids = ["x" * 1000] * 5000 if is_repeated else [f"d{number}" for number in range(5000)]
    for column in (ids, [ids], [[], ids]):
        file = ParquetFile(io.BytesIO(parquet({"item": column})), read_dictionary=[0])
        size = plain_size(file.reader, 0, Budget())
        assert size == 0 or sum(map(len, ids)) <= size < 200_000
        assert size or is_repeated or not column[0]


def test_a_column_for_each_rank(client):
    path = "/v1/ranking/mean_reciprocal_rank?retrieved=first,second&relevant=answer"
    assert client.post(path, content="first,second,answer\na,b,b\nc,,c\n").json()["value"] == 0.75


@pytest.mark.parametrize(
    ("fields", "expected", "code"),
    [
        ({"retrieved": [["a", "a", "b"]], "relevant": [["a", "b"]]}, 5 / 6, "repeated_id"),
        ({"retrieved": [["a", "b"]], "relevant": [["b", "b"]]}, 0.5, None),
        ({"retrieved": [[7, None, 8]], "relevant": [["8", None]]}, 1 / 3, None),
        ({"retrieved": [["a"], []], "relevant": [["a"], ["a"]]}, 0.5, "nothing_retrieved"),
        ({"retrieved": [["a"], ["a"]], "relevant": [["a"], []]}, 0.5, "no_relevant_item"),
        ({"retrieved": [["a"], ["a"]], "relevant": [["a"], None], "missing": "drop"}, 1, None),
        ({"retrieved": [["doc1"]], "relevant": [["1"]]}, 0, "no_match"),
        ({"query": [1, 1], "y_true": [None, 1], "y_score": [0.9, None]}, 0, "no_match"),
        (
            {"y_true": [[1, 0, 0], [0, 0, 0], [0, 0, 0]], "y_score": [[3, 2, 1]] * 3},
            1 / 3,
            "no_relevant_item",
        ),
        (LONG | {"y_score": [2, 1, None]}, 0.25, "nothing_retrieved"),
        (LONG | {"y_true": [0, 1, None]}, 0.25, "unjudged"),
        (LONG | {"y_true": [0, 1, None], "missing": "drop"}, 0.5, None),
        (LONG | {"sample_weight": [3, None, 1]}, 0.625, None),
    ],
)
def test_stated_outcomes(client, fields, expected, code):
    found = client.result("ranking/mean_average_precision", **fields)
    assert found["value"] == pytest.approx(expected)
    assert code in codes(found) if code else not codes(found)


def test_nothing_retrieved_and_nothing_relevant(client):
    found = client.result(EVALUATE, retrieved=[[], []], relevant=[[], []], k=3)
    assert list(values(found).values()) == [0] * 7
    assert found["notes"][-1]["message"].endswith("counted as 0: 2.")


@pytest.mark.parametrize(
    ("fields", "pointer", "words"),
    [
        (FOUND | {"relevant": [None]}, "/relevant/0", "missing"),
        (FOUND | {"relevant": [["a"], ["b"]]}, "/relevant", "rows"),
        (FOUND | {"relevant": [["b", "b"]], "relevance": [[1, 2]]}, "/relevance/0", "two grades"),
        (FOUND | {"relevance": [[1, 2]]}, "/relevance/0", "a grade for each id"),
        (FOUND | {"retrieved": [[0.9, 0.2]]}, "/retrieved/0", "not an exact id"),
        (FOUND | {"retrieved": [["a", {"id": "b"}]]}, "/retrieved/0/1", "integer or string"),
        (FOUND | {"retrieved": ["a|b"]}, "/retrieved", "label_separator"),
        (FOUND | {"relevant": ["a|b"]}, "/relevant/0", "label_separator"),
        (FOUND | {"y_score": [[2, 1]]}, "/y_score", "Remove"),
        (FOUND | {"relevant": [["c"]], "metrics": ["coverage_error"]}, "/relevant/0", "for every"),
        (FOUND | {"metrics": ["recall_at_k"]}, "/metrics", "@10"),
        (FOUND | {"metrics": ["r_precision@3"]}, "/metrics/0", "no cutoff"),
        (FOUND | {"require": ["ndcg_score@0>=0.5"]}, "/require/0", "from 1"),
        ({"retrieved": {"q": ["a"]}, "relevant": {"r": ["a"]}}, "/relevant", "Only one"),
        ({"y_true": [[1], [0, 1]], "y_score": [[1], [2]]}, "/y_score/1", "each item"),
        ({"y_true": [[1], [0, 1]], "y_score": [[1], [2, None]]}, "/y_score/1", "missing"),
        ({"y_true": [[1]], "y_score": [[1]], "ties": "by_id"}, "/ties", "item"),
        (LONG | {"item": ["a", "a", "a"]}, "/y_score/1", "another score"),
        (LONG | {"query": [1, 1, None]}, "/query/2", "missing"),
        (LONG | {"group_by": {"kind": ["x", "y", "y"]}}, "/group_by/kind/1", "whole queries"),
    ],
)
def test_refusals(client, fields, pointer, words):
    response = client.send(EVALUATE, **fields)
    assert response.status_code == 422
    assert response.json()["errors"][0]["pointer"] == pointer
    assert words in response.json()["detail"]


@pytest.mark.parametrize("spell", [int, "d{}".format])
@pytest.mark.parametrize("query", ["", "?relevant=relevant"])
def test_lists_may_be_keyed_by_query(client, spell, query):
    one, two, three = map(spell, (1, 2, 3))
    body = {"retrieved": {"p": [one, two], "q": [three]}, "relevant": {"q": [three], "p": [two]}}
    found = client.post(f"/v1/ranking/mean_average_precision{query}", json=body)
    assert found.json()["value"] == 0.75


@pytest.mark.parametrize(("last", "expected"), [("3,,3", 0.75), ("2.1,,2.1", 0.5)])
def test_integer_ids_match_after_pandas_made_them_floats(client, last, expected):
    path = "/v1/ranking/mean_average_precision?retrieved=first,second"
    found = client.post(path, content=f"first,second,relevant\n1,2.0,2\n{last}\n")
    assert found.json()["value"] == expected


def test_each_row_with_no_query_counts_as_dropped(client):
    found = client.result(EVALUATE, **LONG | {"query": [None, None, 2]}, missing="drop")
    assert (found["n_samples"], found["n_dropped"]) == (1, 2)


def test_ranks_are_not_taken_for_scores(client):
    body = "query,y_true,rank\nq,1,1\nq,0,2\n"
    assert "minus" in client.post(f"/v1/{EVALUATE}?y_score=rank", content=body).json()["detail"]


def test_groups_and_rules_are_about_queries(client):
    run = Run.simulate(np.random.default_rng(1))
    table = run.stacked()
    sides = [int(query[1:]) % 2 for query in table["query"]]
    rule = "ndcg_score@5>=0.01"
    found = client.result(EVALUATE, **table, group_by={"side": sides}, require=[rule])
    each = trec_eval(run, "ndcg_score@5")
    assert [group["n_samples"] for group in found["groups"]] == [15, 15]
    expected = [each.mean(), each[::2].mean(), each[1::2].mean()]
    assert [check["value"] for check in found["checks"]] == pytest.approx(expected)
    assert found["passed"]


def test_bins_and_gaps_are_about_queries(client):
    run = Run.simulate(np.random.default_rng(1))
    table = run.joined()
    number = {"number": [int(query[1:]) for query in table["query"]]}
    rule = "ndcg_score@5.gap<=0.5"
    found = client.result(EVALUATE, **table, group_by=number, bins=2, require=[rule])
    halves = trec_eval(run, "ndcg_score@5").reshape(2, 15).mean(axis=1)
    assert found["checks"][0]["value"] == pytest.approx(np.ptp(halves))


def test_a_comparison_is_a_paired_test_over_queries(client):
    random = np.random.default_rng(2)
    ours = Run.simulate(random, 80)
    theirs = Run(Run.simulate(random, 80).scores, ours.grades)
    fields = ours.ids() | {"baseline_retrieved": theirs.ids()["retrieved"]}
    found = client.result("ranking/compare", **fields, metrics=["ndcg_score@5"])["metrics"]
    figures = [trec_eval(run, "ndcg_score@5") for run in (ours, theirs)]
    assert found["ndcg_score@5"]["difference"] == pytest.approx(np.subtract(*figures).mean())
    assert found["ndcg_score@5"]["p_value"] == pytest.approx(stats.ttest_rel(*figures)[1], abs=0.03)

    upper = ours.stacked()
    lower = theirs.stacked()
    table = {field: upper[field] + lower[field] for field in upper}
    table["baseline_score"] = [None] * len(upper["item"]) + lower["y_score"]
    table["y_score"] = upper["y_score"] + [None] * len(lower["item"])
    as_table = client.result("ranking/compare", **table, metrics=["ndcg_score@5"])["metrics"]
    assert difference(as_table, found) is None


@pytest.mark.parametrize("fields", [("retrieved", "relevant"), ("y_true", "y_score")])
def test_memory_follows_the_items(client, fields):
    """As a matrix, these would take 3 GB."""
    lists = [list(range(20_000))] + [[1]] * 19_999
    body = json.dumps(dict.fromkeys(fields, lists))
    tracemalloc.start()
    answer = client.post(f"/v1/{EVALUATE}", content=body).json()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (answer["score"], answer["n_samples"]) == (1, 20_000)
    assert peak < 50e6
