"""What the server and the stdio front have in common as MCP servers: their name, tools and prompt."""

from collections.abc import Awaitable, Callable
from importlib.metadata import version
from importlib.resources import files
from typing import Any

from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp.server.lowlevel import Server

from ..refusal import Refusal, sent

SKILL = (files("sayline.plugin") / "skills/sayline/SKILL.md").read_text("utf-8")
INSTRUCTIONS = "A voice line to your user. To talk, `join`. To only tell them something, use `voice`."
PROMPT = types.Prompt(name="call", title="Call me", description="Start a voice call, and how to behave in it.")

# The front names itself in this header, and learns from this key of a result's `_meta` which events are its to push.
CLIENT_HEADER = "Sayline-Client"
PUSHES = "sayline/pushes"
# In the `_meta` of a `join`: the names in the agent's repository.
NAMES, NAME, MAX_NAMES = "sayline/names", r"[\w.+#-]{3,40}", 300
# In that of any tool: the id of a client's session whose hooks report; the session of a tool that takes none; and
# whether turns are to be left out of the result.
HOOKED, OF_SESSION, NO_TURNS = "sayline/hooked", "sayline/session", "sayline/no-turns"

Context = ServerRequestContext[Any]
CallTool = Callable[[Context, types.CallToolRequestParams], Awaitable[types.CallToolResult]]


def new_server(call_tool: CallTool, more_instructions: str = "") -> Server[Any]:
    async def run_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            return await call_tool(context, params)
        except Refusal as refusal:
            sent["tool", refusal.code] += 1
            return types.CallToolResult(content=[types.TextContent(text=str(refusal))], is_error=True)

    return Server(
        "sayline",
        version=version("sayline"),
        instructions=INSTRUCTIONS + more_instructions,
        get_tool_input_schema=lambda name: tool.input_schema if (tool := _tools().get(name)) else None,
        on_list_tools=_list_tools,
        on_call_tool=run_tool,
        on_list_prompts=_list_prompts,
        on_get_prompt=_get_prompt,
    )


def _tools() -> dict[str, types.Tool]:
    # Imported late: the front answers `initialize` without it.
    from .catalog import listing

    return listing()


async def _list_tools(context: Context, params: object) -> types.ListToolsResult:
    return types.ListToolsResult(tools=list(_tools().values()))


async def _list_prompts(context: Context, params: object) -> types.ListPromptsResult:
    return types.ListPromptsResult(prompts=[PROMPT])


async def _get_prompt(context: Context, params: types.GetPromptRequestParams) -> types.GetPromptResult:
    if params.name != PROMPT.name:
        raise MCPError(types.INVALID_PARAMS, f"There is no prompt {params.name[:40]!r}, only {PROMPT.name!r}.")
    _, _front_matter, body = SKILL.split("---\n", 2)
    text = types.TextContent(text=f"{body.strip()}\n\nCall me now.")
    return types.GetPromptResult(
        description=PROMPT.description, messages=[types.PromptMessage(role="user", content=text)]
    )
