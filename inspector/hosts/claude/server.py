"""The MCP server on stdio. It reads the settings and the chat's route afresh for each call, as a hook does."""

import asyncio
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from typing import Any

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.stdio import stdio_server

from inspector.config import paths
from inspector.config.settings import Request, Settings
from inspector.errors import InspectorError, Invalid
from inspector.hosts.claude.chat import Chat, open_chat
from inspector.hosts.claude.prompts import PROMPTS
from inspector.hosts.claude.records import CURRENT, ROUTE, Records, window
from inspector.hosts.claude.setting_tools import SCHEMAS, SettingTools
from inspector.model import Json
from inspector.provider.tool_schemas import schemas
from inspector.provider.tools import Tools
from inspector.text import storable

type _Context = ServerRequestContext[Any]


class Memory:
    """What the server offers, apart from the protocol."""

    def __init__(self, request: Request) -> None:
        self._request = replace(request, cwd=request.cwd / request.env.get("CLAUDE_PROJECT_DIR", ""))
        self._window = window(os.getppid(), self._request.cwd)
        self._setting_tools = SettingTools()

    def chat(self) -> Chat:
        """The id that we were started with goes stale with /clear, /resume and --continue."""
        records, chat = Records(self._request), self._request.env.get("CLAUDE_CODE_SESSION_ID", "")
        shown = records.get(CURRENT, self._window)
        if shown and (shown["source"] != "startup" or not records.get(ROUTE, chat)):
            chat = shown["chat"]
        return open_chat(self._request, chat, records.get(ROUTE, chat))

    def tools(self) -> list[Json]:
        settings = Settings()
        with suppress(InspectorError):  # a call will say what is wrong
            settings = self.chat().config.settings
        return [*(schemas(settings) if settings.enabled else []), *SCHEMAS]

    def call(self, name: str, arguments: Mapping[str, Any]) -> Json:
        try:
            chat = self.chat()
            if any(name == schema["name"] for schema in SCHEMAS):
                return self._setting_tools.call(chat, name, arguments)
            if not chat.config.settings.enabled:
                raise Invalid("Memory is switched off. Set enabled to true to use it.")
            return Tools(chat.service, chat.identity).call(name, arguments)
        except InspectorError as error:
            return {"error": str(error)}

    def prompt(self, name: str) -> str:
        try:
            return PROMPTS[name](self.chat())
        except InspectorError as error:
            return f"Tell me that my memory can't be used, and why: {error}"


def serve(request: Request) -> None:
    asyncio.run(_serve(_server(Memory(request))))


async def _serve(server: Server[Any]) -> None:
    async with stdio_server() as (incoming, outgoing):
        options = server.create_initialization_options(NotificationOptions(tools_changed=True))
        await server.run(incoming, outgoing, options)


def _text(text: str) -> types.TextContent:
    return types.TextContent(type="text", text=storable(text))


def _server(memory: Memory) -> Server[Any]:
    async def list_tools(context: _Context, params: object) -> types.ListToolsResult:
        tools = [
            types.Tool(name=tool["name"], description=tool["description"], input_schema=tool["parameters"])
            for tool in memory.tools()
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(context: _Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        offered = memory.tools() if params.name == "set_config" else None
        result = await asyncio.to_thread(memory.call, params.name, params.arguments or {})
        if offered and offered != memory.tools():
            await context.session.send_tool_list_changed()
        return types.CallToolResult(content=[_text(json.dumps(result, ensure_ascii=False))], is_error="error" in result)

    async def list_prompts(context: _Context, params: object) -> types.ListPromptsResult:
        prompts = [types.Prompt(name=name, description=prompt.__doc__) for name, prompt in PROMPTS.items()]
        return types.ListPromptsResult(prompts=prompts)

    async def get_prompt(context: _Context, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        if params.name not in PROMPTS:
            raise MCPError(types.INVALID_PARAMS, f"There is no such prompt. Choose one of: {', '.join(PROMPTS)}.")
        text = await asyncio.to_thread(memory.prompt, params.name)
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=_text(text))])

    return Server(
        paths.APP,
        version=version(paths.APP),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
    )
