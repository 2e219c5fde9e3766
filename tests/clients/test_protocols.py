"""Each protocol, through its makers' own client."""

import asyncio
import subprocess

import openai
import pytest
from mcp import Client, StdioServerParameters
from wyoming.asr import Transcript
from wyoming.client import AsyncTcpClient
from wyoming.handle import Handled
from wyoming.info import Describe, Info

from conftest import BINARY

DEPTH = "The depth is 3.2 metres under the keel."


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
@pytest.mark.parametrize("transport", ["http", "stdio"])
def test_the_mcp_sdk(daemon, transport, mode):
    stdio = StdioServerParameters(command=BINARY, args=["mcp"], env=daemon.env)

    async def talk():
        async with Client(f"{daemon.url}/mcp" if transport == "http" else stdio, mode=mode) as client:
            tools = (await client.list_tools()).tools
            assert len(tools) == 17
            assert all(tool.annotations.read_only_hint for tool in tools)
            assert "3.2 m" in (await client.call_tool("depth_state", {})).content[0].text
            assert (await client.call_tool("ask", {"question": "How deep is it?"})).content[0].text == DEPTH
            assert (await client.call_tool("read_sensor", {})).is_error

    asyncio.run(talk())


@pytest.mark.parametrize("scenario", ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"])
def test_mcp_conformance(daemon, scenario):
    command = ["conformance", "server", "--url", f"{daemon.url}/mcp", "--scenario", scenario]
    ran = subprocess.run(command, cwd=daemon.folder, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stdout
    assert "0 failed" in ran.stdout


def test_the_openai_client(daemon):
    client = openai.OpenAI(base_url=f"{daemon.url}/v1", api_key="none", max_retries=0)
    [model] = client.models.list()
    messages = [{"role": "user", "content": "How deep is it?"}]
    assert client.chat.completions.create(model=model.id, messages=messages).choices[0].message.content == DEPTH
    messages += [{"role": "assistant", "content": DEPTH}, {"role": "user", "content": "In feet?"}]
    chunks = client.chat.completions.create(model=model.id, messages=messages, stream=True)
    assert "10.5 feet" in "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
    with pytest.raises(openai.BadRequestError):
        client.chat.completions.create(model=model.id, messages=[])


def test_the_wyoming_client(daemon):
    async def exchange(event):
        async with AsyncTcpClient("127.0.0.1", daemon.wyoming) as client:
            await client.write_event(event.event())
            return await client.read_event()

    def say(text):
        event = asyncio.run(exchange(Transcript(text, context={"conversation_id": "1"})))
        assert Handled.is_type(event.type)
        return Handled.from_event(event).text

    [program] = Info.from_event(asyncio.run(exchange(Describe()))).handle
    assert program.installed
    assert program.models[0].languages == ["en"]
    assert say("how deep is it") == DEPTH
    assert "10.5 feet" in say("in feet")
