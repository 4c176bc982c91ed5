"""Offers the tools over MCP, and turns their results and refusals into its messages."""

import inspect
import json
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server import ServerRequestContext
from mcp.server.lowlevel import Server
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from ..calls.inbox import Json
from ..calls.refusal import Refusal
from ..switchboard import Switchboard
from . import arguments, briefing, page_arguments, steering_arguments
from .listening import Listening
from .sessions import Caller
from .showing import Showing
from .steering import Steering
from .tools import Tools

# The key of the ASGI scope under which a request's Caller travels.
CALLER = "sayline.caller"
MAX_FAULTS_NAMED = 5


def mcp_server(switchboard: Switchboard) -> Server[Any]:
    tools, listening = Tools(switchboard), Listening(switchboard)
    showing, steering = Showing(switchboard), Steering(switchboard)

    def next_event(given: arguments.Next, caller: Caller) -> Awaitable[Json]:
        return (listening.next if given.session.strip() else steering.events)(given, caller)

    table: dict[str, tuple[type[arguments.Arguments], Callable[[Any, Caller], Awaitable[Json]]]] = {
        "create_call": (arguments.CreateCall, tools.create_call),
        "join": (arguments.Join, tools.join),
        "next": (arguments.Next, next_event),
        "say": (arguments.Say, tools.say),
        "status": (page_arguments.Status, showing.status),
        "activity": (page_arguments.Activity, showing.activity),
        "show": (page_arguments.Show, showing.show),
        "decide": (page_arguments.Decide, showing.decide),
        "leave": (arguments.Leave, tools.leave),
        "conversation": (steering_arguments.Conversation, steering.conversation),
        "set": (steering_arguments.Set, steering.set),
        "inject": (steering_arguments.Inject, steering.inject),
        "html": (steering_arguments.Html, steering.html),
        "postMessageToHtml": (steering_arguments.PostMessageToHtml, steering.post_message),
        "voice": (steering_arguments.Voice, steering.voice),
    }
    listing = {name: _describe(name, model) for name, (model, _) in table.items()}

    async def list_tools(context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(listing.values()))

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        assert context.request
        try:
            if params.name not in table:
                raise Refusal(422, f"There is no tool {params.name[:40]!r}. The tools are {', '.join(table)}.")
            model, run = table[params.name]
            result = await run(_validate(model, params.arguments or {}), context.request.scope[CALLER])
        except Refusal as refusal:
            return types.CallToolResult(content=[types.TextContent(text=str(refusal))], is_error=True)
        text = json.dumps(result, ensure_ascii=False)
        return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=result)

    return Server(
        "sayline",
        version=version("sayline"),
        instructions=briefing.INSTRUCTIONS,
        get_tool_input_schema=lambda name: listing[name].input_schema if name in listing else None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _describe(name: str, model: type[arguments.Arguments]) -> types.Tool:
    schema = model.model_json_schema()
    del schema["title"], schema["description"]
    # Clients that check arguments must let aliases through.
    del schema["additionalProperties"]
    for field in schema["properties"].values():
        field.pop("title", None)
    return types.Tool(name=name, description=inspect.getdoc(model), input_schema=schema)


def _validate(model: type[arguments.Arguments], given: Json) -> arguments.Arguments:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        faults = dict.fromkeys(_fault(fault, model) for fault in error.errors()[:MAX_FAULTS_NAMED])
        raise Refusal(422, f"{'; '.join(faults)}. Nothing was done: mend it and call again.") from None


def _fault(fault: ErrorDetails, model: type[arguments.Arguments]) -> str:
    """A check of several arguments has no place of its own, and names one in its message."""
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part[:40]}" for part in fault["loc"])[1:]
    message = fault["msg"].removeprefix("Value error, ").replace(" after validation", "")
    if fault["type"] == "extra_forbidden" and len(fault["loc"]) == 1:
        message = f"no such argument, only {', '.join(model.model_fields)}"
    return f"{place}: {message}" if place else message
