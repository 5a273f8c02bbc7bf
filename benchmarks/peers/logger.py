"""The bare logger: FastAPI, pydantic, and one SQLite commit for each request."""

import sqlite3
import time

from fastapi import FastAPI
from pydantic import BaseModel

app = FastAPI()

_database = sqlite3.connect("logger.db", isolation_level=None)
_database.executescript(
    """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    CREATE TABLE rows (id TEXT PRIMARY KEY, timestamp REAL, y_score REAL, region TEXT);
    """
)


class Prediction(BaseModel):
    id: str
    y_score: float
    region: str


@app.post("/v1/monitors/{name}/predictions")
async def log(name: str, row: Prediction) -> dict[str, int]:  # noqa: ARG001
    """On the event loop, which is quicker here than a thread."""
    values = row.id, time.time(), row.y_score, row.region
    _database.execute("INSERT OR REPLACE INTO rows VALUES (?, ?, ?, ?)", values)
    return {"n_stored": 1}
