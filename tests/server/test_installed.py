"""An installed package serves with no checkout around it."""

import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest

from tests.server.support import MSE, SMALL, eventually
from tests.support import ROOT, free_port, program

pytestmark = pytest.mark.system


def run(*command):
    subprocess.run(command, check=True)


def built_wheel(folder):
    run(sys.executable, "-m", "venv", folder / "builder")
    run(folder / "builder/bin/pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, ROOT)
    return next(folder.glob("scoreline-*.whl"))


def git_address(_folder):
    program("git")
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    return f"git+{ROOT.as_uri()}"


@contextmanager
def serving(command, folder):
    port = free_port()

    def is_live():
        assert process.poll() is None
        try:
            return http.get("/health/live")
        except httpx.ConnectError:
            return None

    bare = {"PYTHONTZPATH": ""}  # the system has no time zones, as on Windows
    with (
        subprocess.Popen([command, "serve", "--port", str(port)], cwd=folder, env=bare) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60) as http,
    ):
        try:
            eventually(is_live)
            yield http
        finally:
            process.terminate()


@pytest.mark.parametrize("source", [built_wheel, git_address])
def test_it_serves_from_outside_the_checkout(tmp_path, source):
    programs, pins = tmp_path / "venv/bin", ROOT / "requirements/runtime.txt"
    run(sys.executable, "-m", "venv", programs.parent)
    run(
        programs / "pip",
        "install",
        "--quiet",
        "--no-compile",
        "--constraint",
        pins,
        source(tmp_path),
    )
    files = (ROOT / "app/page").rglob("*.[cj]s*")
    page = [f"/{file.relative_to(ROOT / 'app').as_posix()}" for file in files]
    assert page

    with serving(programs / "scoreline", tmp_path) as http:
        assert http.post(MSE, content=SMALL).json()["value"] == 2
        assert http.post(MSE, content=b"y_true,y_pred\n1,1\n2,4\n").json()["value"] == 2
        for path in "/", *page, "/docs", "/docs/swagger-ui-bundle.js", "/openapi.json", "/metrics":
            assert http.get(path).status_code == 200, path

        http.put("/v1/monitors/prices", json={"task": "regression"}).raise_for_status()
        http.post("/v1/monitors/prices/predictions", content=SMALL).raise_for_status()
        report = http.get("/v1/monitors/prices/report?timezone=Europe/Paris").json()
        assert report["metrics"]["mean_squared_error"]["value"] == 2
