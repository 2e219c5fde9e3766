"""A daemon for real clients to talk to. LEADSMAN names the binary."""

import json
import os
import re
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path

import pytest

BINARY = os.environ["LEADSMAN"]
START = 1_781_092_800_000


def recording():
    """An hour at anchor, with a wind instrument that stopped ten minutes ago, and names that try to be markup."""
    for second in range(0, 3601, 10):
        values = {
            "navigation.position": {"latitude": 50.0 + second % 300 / 3e6, "longitude": -4.0},
            "environment.depth.belowKeel": 3.2,
            "tanks.fuel.0.currentLevel": 0.5,
            "tanks.fuel.0.name": "<img src=x onerror=alert(1)>",
            "notifications.test": {"state": "warn", "message": "<script>alert(1)</script> went off"},
        } | ({"environment.wind.speedTrue": 4 + second / 1000} if second <= 3000 else {})
        delta = {"updates": [{"values": [{"path": path, "value": value} for path, value in values.items()]}]}
        yield f"{START + second * 1000};I;{json.dumps(delta)}\n"


@dataclass
class Daemon:
    process: subprocess.Popen
    url: str
    wyoming: int
    folder: Path
    env: dict


@pytest.fixture
def env(tmp_path):
    (tmp_path / "config.toml").write_text("")
    own = {"LEADSMAN_DATA": str(tmp_path / "data"), "LEADSMAN_CONFIG": str(tmp_path / "config.toml")}
    return {key: value for key, value in os.environ.items() if key != "SIGNALK_URL"} | own


@pytest.fixture
def daemon(tmp_path, env):
    (tmp_path / "boat.log").write_text("".join(recording()))
    subprocess.run([BINARY, "models", "fetch"], env=env, check=True, capture_output=True)
    options = ["--replay", "boat.log", "--bridge", "bridge", "--listen", "127.0.0.1:0", "--wyoming", "127.0.0.1:0"]
    with subprocess.Popen(
        [BINARY, "serve", *options], cwd=tmp_path, env=env, stderr=subprocess.PIPE, text=True
    ) as process:
        log = ""
        while "serving" not in log:
            line = process.stderr.readline()
            assert line, log
            log += line
        threading.Thread(target=process.stderr.read, daemon=True).start()
        http, wyoming = re.findall(r"127\.0\.0\.1:(\d+)", log)
        yield Daemon(process, f"http://127.0.0.1:{http}", int(wyoming), tmp_path, env)
        process.kill()
