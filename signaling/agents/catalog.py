"""The tools by name, with what a client is told of each. It needs no running server."""

import inspect
from functools import cache

from mcp import types

from ..calls.inbox import Json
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


# They may throw away what the owner has set.
_DESTRUCTIVE = ("conversation", "set")
# It shows a file of this machine to whoever is in the call.
_OPEN_WORLD = ("html",)
# A model does not reach a longer limit by accident, and the error names it.
_SHORT_CHARS = 160
_ANY_JSON = ["object", "array", "string", "number", "boolean", "null"]


@cache
def listing() -> dict[str, types.Tool]:
    return {
        name: types.Tool(
            name=name,
            description=inspect.getdoc(model),
            input_schema=_brief(schema_of(model)),
            annotations=types.ToolAnnotations(
                destructive_hint=name in _DESTRUCTIVE, open_world_hint=name in _OPEN_WORLD
            ),
        )
        for name, model in TOOLS.items()
    }


def schema_of(model: type[Tool]) -> Json:
    """Each argument has its type in place, since clients send one that has none as JSON text."""
    whole = model.model_json_schema()
    del whole["description"]

    def inlined(schema: Json) -> Json:
        if "$ref" in schema:
            schema = whole["$defs"][schema["$ref"].rpartition("/")[2]] | schema
        for branch in (each for each in schema.get("anyOf", ()) if each["type"] != "null"):
            kinds = [schema["type"], branch["type"]] if "type" in schema else branch["type"]
            schema = branch | schema | {"type": kinds}
        if "items" in schema:
            schema = schema | {"items": inlined(schema["items"])}
        if "properties" in schema:
            schema = schema | {"properties": {name: inlined(each) for name, each in schema["properties"].items()}}
        # Without `additionalProperties`, clients that check arguments let aliases through.
        left_out = ("$ref", "$defs", "anyOf", "title", "additionalProperties")
        return {"type": _ANY_JSON} | {key: value for key, value in schema.items() if key not in left_out}

    return inlined(whole)


def _brief(schema: Json) -> Json:
    """Every request of an agent's model carries it."""
    brief = {key: value for key, value in schema.items() if key not in ("minLength", "minItems", "minimum")}
    if not brief.get("default"):
        brief.pop("default", None)
    if brief.get("maxLength", 0) > _SHORT_CHARS:
        del brief["maxLength"]
    if "items" in brief:
        brief["items"] = _brief(brief["items"])
    if "properties" in brief:
        brief["properties"] = {name: _brief(each) for name, each in brief["properties"].items()}
    return brief
