"""The plain wrapper: FastAPI, pydantic lists and scikit-learn."""

from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel, ConfigDict

from benchmarks.peers.calls import with_scikit_learn

app = FastAPI()

Numbers = list[float] | list[list[float]]
Labels = list[int] | list[str] | list[list[int]]


class Body(BaseModel):
    model_config = ConfigDict(extra="allow")

    sample_weight: list[float] | None = None


class Regression(Body):
    y_true: Numbers
    y_pred: Numbers | None = None
    y_quantiles: Numbers | None = None
    scale: Numbers | None = None


class Classification(Body):
    y_true: Labels
    y_pred: Labels | None = None
    y_score: Numbers | None = None


class Clustering(Body):
    X: list[list[float]] | None = None
    labels: Labels | None = None
    labels_true: Labels | None = None
    labels_pred: Labels | None = None


def _answer(name: str, body: Body) -> dict[str, Any]:
    return with_scikit_learn(name, {k: v for k, v in body if v is not None})


@app.get("/health/live")
def live() -> None:
    return None


@app.post("/v1/regression/{name}")
def regression(name: str, body: Regression) -> dict[str, Any]:
    return _answer(name, body)


@app.post("/v1/clustering/{name}")
def clustering(name: str, body: Clustering) -> dict[str, Any]:
    return _answer(name, body)


@app.post("/v1/{_family}/{name}")
def classification(_family: str, name: str, body: Classification) -> dict[str, Any]:
    return _answer(name, body)
