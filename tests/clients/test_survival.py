"""The daemon on a disk that is full or read-only, and on a clock that jumps."""

import json
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from conftest import BINARY

FAKETIME = str(next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")))


@contextmanager
def running(command, env):
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as process:
        try:
            while " at http://" not in (line := process.stderr.readline()):
                assert line
            process.url = line.split()[-1]
            yield process
        finally:
            process.terminate()


@pytest.fixture
def server(env):
    with running([BINARY, "sim", "--hold", "--listen", "127.0.0.1:0"], env) as sim:
        yield sim


def ask(env, *arguments):
    ran = subprocess.run([BINARY, *arguments, "--json"], env=env, capture_output=True, check=False)
    return json.loads(ran.stdout or ran.stderr)


def eventually(holds):
    deadline = time.monotonic() + 90
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def serve(server):
    return [BINARY, "serve", "--signalk", server.url, "--listen", "127.0.0.1:0"]


@pytest.mark.parametrize("spoil", ["cat /dev/zero > filler", "mount -o remount,ro ."])
def test_answers_go_on_when_the_disk_takes_no_more(server, env, tmp_path, spoil):
    env |= {"LEADSMAN_SOCKET": str(tmp_path / "socket")}
    with running(serve(server), env):
        eventually((tmp_path / "socket").exists)
        depth = ask(env, "depth")["below_keel_m"]
    (tmp_path / "card").mkdir()
    mount = f"mount -t tmpfs -o size=1m card {tmp_path}/card; cd {tmp_path}/card; cp ../data/* .; {spoil}"
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", f'{mount}; exec "$@"', "sh", *serve(server)]
    with running([*command, "--data", tmp_path / "card"], env) as daemon:
        eventually(lambda: "History is not being saved" in ask(env, "check").get("answer", ""))
        reading = ask(env, "depth")
        assert (reading["below_keel_m"], reading["stale"]) == (depth, False)
        assert "error" in ask(env, "anchor", "set", "40")
        assert daemon.poll() is None


def test_a_clock_that_starts_in_1970_and_jumps_either_way(server, env, tmp_path):
    clock = tmp_path / "clock"

    def set_clock(to):
        (tmp_path / "draft").write_text(f"{to - time.time():+.0f}")
        (tmp_path / "draft").replace(clock)

    set_clock(100)
    faked = {"LD_PRELOAD": FAKETIME, "FAKETIME_TIMESTAMP_FILE": str(clock), "FAKETIME_NO_CACHE": "1"}
    with running(serve(server), env | faked | {"DONT_FAKE_MONOTONIC": "1", "NO_FAKE_STAT": "1"}):
        eventually((tmp_path / "data/leadsman.sock").exists)
        assert "has not been set" in ask(env, "time")["answer"]
        for year, to in [("2031", 1_940_000_000), ("2026", 1_781_092_800)]:
            set_clock(to)
            eventually(lambda year=year: ask(env, "depth")["timestamp"].startswith(year))
            assert ask(env, "depth")["stale"] is False
            assert "no record" not in ask(env, "history", "max depth", "10m")["answer"]
        server.kill()
        eventually(lambda: ask(env, "depth")["link"] == "down")
        set_clock(1_781_000_000)
        time.sleep(2)
        reading = ask(env, "depth")
        assert reading["stale"] is True
        assert 0 < reading["readings"][0]["age_s"] < 600
