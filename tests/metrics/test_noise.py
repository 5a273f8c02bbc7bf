"""Points that a clustering calls noise, and the sum of squares."""

import numpy as np
import pytest
from sklearn import metrics as sk
from sklearn.cluster import DBSCAN, KMeans
from sklearn.datasets import make_blobs

from tests.metrics.agreement import difference

EVALUATE = "clustering/evaluate"
X, TRUTH = make_blobs(120, random_state=0)
LABELS = DBSCAN(0.6).fit_predict(X)
KEPT = LABELS != -1


def test_noise_is_no_row(client):
    fields = {"X": X, "labels_pred": LABELS, "labels_true": TRUTH - 1}
    clustered = client.result(EVALUATE, **{name: each[KEPT] for name, each in fields.items()})
    found = client.result(EVALUATE, **fields, noise_label=-1)
    assert found["n_noise"] == (~KEPT).sum() > 0
    assert difference(found, clustered | {"n_noise": found["n_noise"]}) is None


def test_noise_among_precomputed_distances(client):
    fields = {"X": sk.pairwise_distances(X), "labels": LABELS, "metric": "precomputed"}
    found = client.result("clustering/silhouette_samples", **fields, noise_label=-1)
    assert found["value"] == pytest.approx(sk.silhouette_score(X[KEPT], LABELS[KEPT]))
    assert [value is not None for value in found["values"]] == KEPT.tolist()


@pytest.mark.parametrize(("noise", "n_noise"), [("-1", 1), ("7", 0)])
def test_the_label_may_come_in_the_query(client, noise, n_noise):
    body = "labels_true,labels_pred\na,0\na,0\nb,1\nb,-1\n"
    found = client.post(f"/v1/clustering/rand_score?noise_label={noise}", content=body).json()
    assert (found["n_noise"], found["n_samples"]) == (n_noise, 4 - n_noise)


def test_a_note_points_to_the_option(client):
    (note,) = client.result("clustering/calinski_harabasz_score", X=X, labels=LABELS)["notes"]
    assert (note["code"], "noise_label" in note["message"]) == ("noise_as_cluster", True)


def test_nothing_but_noise_is_refused(client):
    response = client.send(EVALUATE, X=X, labels_pred=[-1] * 120, noise_label=-1)
    assert "Every point is noise" in response.json()["detail"]


@pytest.mark.parametrize("scale", [1, 1e100, 1e-100])
def test_the_sum_of_squares_is_the_inertia_of_k_means(client, scale):
    fitted = KMeans(3, random_state=0, tol=0).fit(X)
    route = "clustering/within_cluster_sum_of_squares"
    found = client.result(route, X=X * scale, labels=fitted.labels_)
    assert np.isclose(found["value"], fitted.inertia_ * scale**2, rtol=1e-9, atol=0)
