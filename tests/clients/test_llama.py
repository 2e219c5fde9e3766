"""The agent loop against a real llama.cpp server, on the smallest model."""

import json
import shutil
import socket
import subprocess
import time
import urllib.request

import pytest

from conftest import BINARY
from to_gguf import convert

SOURCE = "https://huggingface.co/HuggingFaceTB/SmolLM2-135M-Instruct/resolve/main"


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    folder = tmp_path_factory.mktemp("llama")
    for name in ["config.json", "tokenizer.json", "model.safetensors"]:
        with urllib.request.urlopen(f"{SOURCE}/{name}") as reply, open(folder / name, "wb") as file:
            shutil.copyfileobj(reply, file)
    convert(folder, folder / "model.gguf")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --ctx-size 2048 --parallel 1 --temp 0 --offline".split()
    with subprocess.Popen(["llama-server", "--model", folder / "model.gguf", *options]) as server:
        while True:
            assert server.poll() is None
            try:
                urllib.request.urlopen(f"http://127.0.0.1:{port}/health").close()
                break
            except OSError:
                time.sleep(0.2)
        yield f"http://127.0.0.1:{port}/v1"
        server.kill()


def run(env, *arguments):
    return json.loads(subprocess.run([BINARY, *arguments, "--json"], env=env, check=True, capture_output=True).stdout)


def test_a_turn_is_answered_billed_and_cached(llama, env, tmp_path):
    (tmp_path / "config.toml").write_text(
        f"[cloud]\napi = 'openai'\nmodel = 'smollm2'\nurl = '{llama}'\nseconds = 300\n[serve]\ntools = ['ask', 'depth_state']"
    )
    for _ in range(2):
        assert run(env, "ask", "--demo", "--by", "cloud", "What is the capital of France?")["by"] == "cloud"
    first, second = run(env, "spent")
    assert first["input"] > 150 and first["output"] > 0
    assert second["cache_read"] > 0.9 * first["input"]


def test_a_prompt_that_is_too_long_is_counted_as_such(llama, env, tmp_path):
    options = f"--demo --arm mcp --pad 150 --part probe --model smollm2 --url {llama} --out {tmp_path / 'run'}"
    assert run(env, "eval", *options.split())["rows"][0]["too_long"] == 1
