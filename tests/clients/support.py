"""Running a client generator, and the data that each client sends."""

import os
import subprocess
from pathlib import Path

from app.operations.operation import OPERATIONS
from tests.support import ROOT, program

DOCUMENT = ROOT / "openapi/openapi.json"
EVERY_OPERATION = list(OPERATIONS.values())

BINARY = {"y_true": [0, 1, 1, 1], "y_pred": [0, 1, 0, 1]}
ANIMALS = {"y_true": ["ant", "bee", "cow", "bee"], "y_pred": ["ant", "bee", "bee", "bee"]}
SCORE_MATRIX = [[0.8, 0.1, 0.1], [0.2, 0.7, 0.1], [0.1, 0.3, 0.6], [0.1, 0.2, 0.7]]
FOLDS = {"fold": [1, 1, 2, 2]}
CSV = b"truth,guess\n0,0\n1,1\n1,0\n1,1\n"
REGIONS = {"region": ["north", "north", "north", "south"]}
SCORED = {
    "id": ["a", "b", "c", 4],
    "timestamp": ["2026-03-01T09:00:00Z"] * 4,
    "y_score": [0.9, 0.6, 0.2, 0.7],
}
ACTUALS = {"id": SCORED["id"], "y_true": [1, 0, 0, 0]}
NORTH = {"segment.region": "north"}


def generate(name, *arguments):
    """What the generator prints. `make test-system` installs it."""
    path = Path(program(name, ROOT / ".venv/generators/bin"))
    environment = os.environ | {"PATH": f"{path.parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run([path, "generate", *arguments], env=environment, capture_output=True)
    output = (done.stdout + done.stderr).decode()
    assert done.returncode == 0, output
    return output


def answer_to_example(server, operation):
    """Asked with no generated client."""
    response = server.http.post(f"/v1/{operation.path}", json=operation.request.example)
    return response.raise_for_status().json()
