import asyncio
import json
import os

import pytest
from mcp import Client, MCPError, StdioServerParameters

from inspector.config.settings import Settings
from inspector.provider.tool_schemas import schemas
from tests.fake_honcho import FakeHoncho


@pytest.fixture
def connect(claude, home):
    """Run a script against the server that `install claude` registered, through the real client."""
    entry = json.loads((home / ".claude.json").read_text())["mcpServers"]["honcho-inspector"]

    def run(script, mode="legacy", **env):
        env = {**os.environ, "CLAUDE_PROJECT_DIR": str(claude.project), "CLAUDE_CODE_SESSION_ID": "chat-1", **env}
        server = StdioServerParameters(command=entry["command"], args=entry["args"], env=env, cwd=home)

        async def session():
            async with Client(server, mode=mode) as client:

                async def call(tool, **arguments):
                    result = await client.call_tool(tool, arguments)
                    data = json.loads(result.content[0].text)
                    assert result.is_error == ("error" in data)
                    return data

                await script(client, call)

        asyncio.run(session())

    return run


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_five_tools_work_and_fail_as_errors(claude, fake, connect, mode):
    async def script(client, call):
        listed = [(tool.name, tool.description, tool.input_schema) for tool in (await client.list_tools()).tools]
        assert listed[:5] == [tuple(tool.values()) for tool in schemas(Settings())]
        assert [name for name, _, _ in listed[5:]] == ["get_config", "set_config", "keep_pooled"]

        saved = await call("honcho_conclude", conclusion="Ada likes tea")
        assert await call("honcho_conclude", list=True) == {
            "conclusions": [{"id": saved["id"], "content": "Ada likes tea"}]
        }
        await call("honcho_profile", card=["Name: Ada"])
        assert await call("honcho_profile") == {"result": ["Name: Ada"]}
        assert "Brompton" in (await call("honcho_search", query="bicycle"))["result"]
        assert "Brompton" in (await call("honcho_context"))["result"]
        assert await call("honcho_reasoning", query="Who is Ada?") == {"result": fake.answer}

        assert "Choose one of" in (await call("honcho_profile", peer="Captain M"))["error"]
        assert "error" in await call("no_such_tool")
        assert "error" in await call("set_config", name="recall_mode")
        fake.stop()
        assert "error" in await call("honcho_search", query="bicycle")

        await call("set_config", name="recallMode", value="context")
        assert len((await client.list_tools()).tools) == 3

    claude.say("My bicycle is a Brompton")
    claude.settle()
    connect(script, mode)


def test_prompts_give_the_status_and_the_interview(claude, fake, connect):
    async def script(client, call):
        async def text(name):
            return (await client.get_prompt(name)).messages[0].content.text

        assert [prompt.name for prompt in (await client.list_prompts()).prompts] == ["status", "interview"]
        status = await text("status")
        assert all(part in status for part in (fake.url, "ada-shop", "outbox 0"))
        assert "honcho_profile" in await text("interview")
        with pytest.raises(MCPError):
            await text("other")
        claude.config.write_text("recall_wait = soon")
        assert "not valid TOML" in await text("status")
        assert "not valid TOML" in (await call("honcho_profile"))["error"]
        assert len((await client.list_tools()).tools) == 8
        claude.set()

    claude.start()
    connect(script)


@pytest.mark.parametrize("source", ["file", "table", "stock", "environment"])
def test_a_change_of_server_needs_a_second_call_and_takes_no_key_along(claude, fake, home, connect, source):
    key, env = "stored-not-real-key", {}
    if source == "file":
        claude.set(api_key=key, redact_patterns=[key])
    elif source == "table":
        claude.set(hosts={"claude": {"api_key": key}})
    elif source == "stock":
        (home / ".honcho").mkdir()
        (home / ".honcho" / "config.json").write_text(json.dumps({"apiKey": key, "baseUrl": fake.url}))
    else:
        env = {"HONCHO_API_KEY": key}

    async def script(client, call):
        change = {"name": "base_url", "value": new.url}
        seen = [
            await call("get_config"),
            await call("honcho_profile"),
            await call("set_config", **change, confirm=True),
        ]
        assert fake.requests[-1].headers["Authorization"] == f"Bearer {key}"
        assert seen[-1]["needs_confirmation"] and new.url not in claude.config.read_text()
        for name, value in (("api_key", "another"), ("environment", "local"), ("base_url", None), ("base_url", "")):
            assert "error" in await call("set_config", name=name, value=value, confirm=True)

        seen += [await call("set_config", **change, confirm=True), await call("get_config")]
        assert seen[-1]["base_url"]["value"] == new.url and key not in str(seen)
        await call("honcho_conclude", conclusion="Ada has moved")

    with FakeHoncho() as new:
        claude.start(env=env)
        connect(script, **env)
        claude.reply("Moved.", env=env)
        claude.settle()
        assert [message["content"] for message in new.messages("claude_code")] == ["Moved."]
        assert not any(request.headers["Authorization"] for request in new.requests)


def test_a_confirmation_holds_only_for_what_was_proposed(claude, connect):
    async def script(client, call):
        for value, confirm in (("one", False), ("one", False), ("two", True)):
            assert (await call("set_config", name="workspace", value=value, confirm=confirm))["needs_confirmation"]
        assert (await call("set_config", name="workspace", value="two", confirm=True))["workspace"]["value"] == "two"
        assert "bad value" in (await call("set_config", name="recall_limit", value="many"))["error"]
        claude.set(directories={str(claude.project): {"workspace": "shop"}})
        await call("set_config", name="workspace", value="three")
        assert "still comes from" in (await call("set_config", name="workspace", value="three", confirm=True))["result"]
        assert "goes to shop" in (await call("keep_pooled"))["error"]

    connect(script)


def test_the_server_follows_the_hooks_through_a_new_route_and_a_clear(claude, connect):
    async def script(client, call):
        async def route():
            settings = await call("get_config")
            return settings["workspace"]["value"], settings["session"]["value"]

        assert "error" not in await call("keep_pooled")
        assert "systemMessage" not in claude.start("resume")
        claude.set(directories={str(claude.project): {"workspace": "shop"}})
        assert await route() == ("claude_code", "ada-chat-chat-1")
        claude.start("clear", chat="chat-2")
        claude.start(chat="in-another-window", env={"CLAUDE_PID": "1"})
        assert await route() == ("shop", "ada-chat-chat-2")

    claude.set(session_strategy="chat-instance", keep_pooled=None)
    assert "keep_pooled" in claude.start()["systemMessage"]
    connect(script)
