"""The tools by name, with what a client is told of each. It needs no running server."""

import inspect
from functools import cache

from mcp import types

from . import joining, listening, showing, speaking, steering
from .tool import Tool

TOOLS: dict[str, type[Tool]] = {
    "create_call": joining.CreateCall,
    "join": joining.Join,
    "next": listening.Next,
    "say": speaking.Say,
    "status": showing.Status,
    "activity": showing.Activity,
    "show": showing.Show,
    "decide": showing.Decide,
    "leave": joining.Leave,
    "conversation": steering.Conversation,
    "set": steering.Set,
    "inject": steering.Inject,
    "html": steering.Html,
    "postMessageToHtml": steering.PostMessageToHtml,
    "voice": speaking.Voice,
}


@cache
def listing() -> dict[str, types.Tool]:
    return {name: _describe(name, model) for name, model in TOOLS.items()}


def _describe(name: str, model: type[Tool]) -> types.Tool:
    schema = model.model_json_schema()
    del schema["title"], schema["description"]
    # Clients that check arguments must let aliases through.
    del schema["additionalProperties"]
    for field in schema["properties"].values():
        field.pop("title", None)
    return types.Tool(name=name, description=inspect.getdoc(model), input_schema=schema)
