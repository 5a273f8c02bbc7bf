import os
import re
import subprocess
import sys
from dataclasses import fields

import pytest

from app import container
from app.core.limits import Limits
from app.main import create_app
from app.settings import Settings, load_settings
from tests.support import ROOT

GIB = 1 << 30


@pytest.mark.parametrize(
    ("files", "cpus", "memory"),
    [
        ({"": "0::/", "cpu.max": "150000 100000", "memory.max": GIB}, 2, GIB),
        ({"": "0::/", "cpu.max": "max 100000", "memory.max": "max"}, 64, None),
        (
            {"": "0::/a/b", "a/b/memory.max": "max", "a/memory.max": GIB, "a/cpu.max": "5 10"},
            1,
            GIB,
        ),
        (
            {
                "": "4:memory:/docker/1\n2:cpu,cpuacct:/docker/1\n0::/",
                "memory/memory.limit_in_bytes": GIB,
                "cpu/cpu.cfs_quota_us": 300000,
                "cpu/cpu.cfs_period_us": 100000,
            },
            3,
            GIB,
        ),
        (
            {
                "": "4:memory:/\n2:cpu:/",
                "memory/memory.limit_in_bytes": 2**63 - 4096,
                "cpu/cpu.cfs_quota_us": -1,
                "cpu/cpu.cfs_period_us": 100000,
            },
            64,
            None,
        ),
        ({}, 64, None),
    ],
    ids=["v2", "v2 unlimited", "v2 nested", "v1", "v1 unlimited", "no cgroups"],
)
def test_a_containers_limits_are_found(tmp_path, monkeypatch, files, cpus, memory):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _pid: range(64), raising=False)
    for name, text in files.items():
        path = tmp_path / (f"sys/fs/cgroup/{name}" if name else "proc/self/cgroup")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    assert (container.cpus(tmp_path), container.memory(tmp_path)) == (cpus, memory or installed)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the default is one worker")
@pytest.mark.parametrize(
    ("cpus", "memory", "workers"),
    [(4, "8GiB", 4), (4, "1GiB", 2), (4, "256MiB", 1), (64, "1TB", 8)],
)
def test_workers_suit_the_cpus_and_the_memory(monkeypatch, cpus, memory, workers):
    monkeypatch.setattr(container, "cpus", lambda: cpus)
    assert Settings(memory_bytes=memory).workers == workers


@pytest.mark.parametrize("name", [field.name for field in fields(Limits)])
def test_every_limit_is_a_setting(monkeypatch, name):
    monkeypatch.setenv(f"SCORELINE_{name.upper()}", "7")
    assert getattr(Settings().limits, name) == 7


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PORT", "hush"),
        ("PORT", "70000"),
        ("WORKERS", "0"),
        ("MAX_CELLS", "-1"),
        ("MEMORY_BYTES", "hush"),
        ("MEMORY_BYTES", "512"),
        ("QUEUE_TIMEOUT", "nan"),
        ("CORS_ORIGINS", "*"),
        ("CORS_ORIGINS", "hush.example"),
    ],
)
def test_a_bad_setting_gets_one_line_that_names_it(monkeypatch, name, value):
    monkeypatch.setenv(f"SCORELINE_{name}", value)
    with pytest.raises(SystemExit, match=rf"^scoreline: SCORELINE_{name}: .*\.$") as stopped:
        load_settings()
    assert "hush" not in str(stopped.value)


def test_under_another_server_the_address_is_not_taken_for_loopback():
    assert create_app().state.settings.host == "0.0.0.0"


def test_importing_the_service_changes_nothing_in_the_process():
    script = """
import csv, os
before = dict(os.environ), csv.field_size_limit()
import app.cli, app.main, app.decoding.csv.reader, app.monitors.store
assert before == (dict(os.environ), csv.field_size_limit())
"""
    environment = {name: value for name, value in os.environ.items() if "BLAS" not in name}
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, env=environment, check=True)


def test_the_manual_lists_every_setting():
    listed = re.findall(r"^\| `SCORELINE_(\w+)`", (ROOT / "docs/operations.md").read_text(), re.M)
    assert sorted(listed) == sorted(map(str.upper, Settings.model_fields))
