"""Between the hooks' routes and the JSON of Claude Code's hooks, which Codex shares but for a few things. No I/O."""

import json
import re
from typing import Any

Json = dict[str, Any]

KEEP_LISTENING = (
    'You are still in a sayline voice call, and nobody is listening to the person. Call `next` with session "{}" '
    "and go on with the call. If the call is finished, call `leave`."
)
JOIN = (
    "You created the sayline voice call {} and have not joined it, so the person would find nobody there. "
    "See that they have the link, then call `join` with its `operator_invite_url`."
)
WAITS = 'Something waits for you in the sayline voice call. Call `next` with session "{}" until you have it.'
# For a command line, which other users of the machine can list.
WAITS_UNNAMED = "Something waits for you in the sayline voice call. Call `next` with your session until you have it."
TOLD = "While you worked, the person said this in the sayline voice call. Answer with `say`, and heed it: {}"
TOLD_EARLIER = "Before this prompt, the person said this in the sayline voice call. The prompt is newer: {}"
TOLD_SUBAGENT = (
    "The person said this in a voice call, to the agent that started you, which gets it too. "
    "If it bears on your task, heed it or return now: {}"
)
NOT_RUN = (
    "This did not run, because the person has spoken in the sayline voice call since you chose it. Read what they "
    "said, which follows or waits in `next`. Then run it again if it still holds."
)
STOPPED = "The person said stop in the sayline voice call. Run no more tools, and end your turn now."
DENIED = "The person denied this in the voice call."
USE_DECIDE = "The person is in a sayline voice call, and not at the keyboard. Ask this with sayline's `decide`."
UNANSWERED = "The person did not answer this, but said something else. Call sayline's `next` for it."
NOT_APPROVED = "The person did not approve the plan. They said: {}"
UNCLEAR = "(Said aloud, and not clearly one of the options.) {}"

QUESTION_TOOLS = ("AskUserQuestion", "ExitPlanMode")
# Codex has no hook that can answer it.
CODEX_QUESTION = "request_user_input"
# They do no work, and the agent needs them to hear and answer.
_OWN_TOOLS = re.compile(r"mcp__(?:plugin_sayline_)?sayline__\w+|ToolSearch")
_STEPS = {
    "UserPromptSubmit": "prompt",
    "PreToolUse": "tool",
    "PostToolUse": "tool_done",
    "PostToolBatch": "tool_done",
    "Stop": "rest",
    "StopFailure": "failed",
    # Codex then holds back all that is queued for it.
    "Interrupt": "stopped",
    "SessionEnd": "left",
    "SubagentStop": "subagent_done",
}
_TELLS_DEED_CHARS = 2001


def step_of(hook: Json, codex: bool) -> Json:
    event, tool = hook["hook_event_name"], hook.get("tool_name") or ""
    given: Json = hook["tool_input"] if isinstance(hook.get("tool_input"), dict) else {}
    return {
        "step": _STEPS[event],
        "tool": "" if _OWN_TOOLS.fullmatch(tool) else tool[:200],
        "input": {name: str(given[name])[:_TELLS_DEED_CHARS] for name in ("command", "file_path") if name in given},
        "subagent": hook.get("agent_id") or "",
        "text": (hook.get("last_assistant_message") or "")[:200_000],
        "asks_next": event in ("UserPromptSubmit", "PostToolBatch"),
        "ends_turn": not codex,
    }


def after_step(hook: Json, answer: Json, codex: bool) -> Json:
    output: Json = {}
    if turns := answer.get("turns"):
        frame = TOLD_SUBAGENT if hook.get("agent_id") else TOLD_EARLIER if answer.get("earlier") else TOLD
        # The client puts it between tags, which nothing that was said must be able to close.
        output["additionalContext"] = frame.format(json.dumps(turns, ensure_ascii=False).replace("<", "\\u003c"))
    if answer.get("waits"):
        output["additionalContext"] = f"{output.get('additionalContext', '')} {WAITS.format(answer['session'])}".strip()
    reason = {"stop": STOPPED, "turn": NOT_RUN}.get(answer.get("refuse", ""))
    if hook.get("tool_name") == CODEX_QUESTION and answer.get("present"):
        reason = USE_DECIDE
    if reason:
        output |= {"permissionDecision": "deny", "permissionDecisionReason": reason}
    # Codex would take it for a fault of the hook, and run the tool.
    ending = {"continue": False, "stopReason": STOPPED} if reason == STOPPED and not codex else {}
    return {"hookSpecificOutput": {"hookEventName": hook["hook_event_name"]} | output} | ending if output else {}


def after_stop(answer: Json) -> Json:
    if session := answer.get("hold"):
        return {"decision": "block", "reason": KEEP_LISTENING.format(session)}
    return {"decision": "block", "reason": JOIN.format(answer["join"])} if answer.get("join") else {}


def request_of(hook: Json) -> tuple[str, Json]:
    """The route and the body for a PermissionRequest."""
    tool, given = hook["tool_name"], hook["tool_input"]
    if tool == "AskUserQuestion":
        return "questions", {"questions": given["questions"]}
    if tool == "ExitPlanMode":
        return "questions", {"plan": given.get("plan", "")}
    return "permission", {"tool": tool, "input": given, "folder": hook["cwd"], "waits": True}


def after_request(hook: Json, answer: Json, codex: bool) -> Json:
    if answer.get("refuse"):
        decision = {"behavior": "deny", "message": STOPPED} | ({} if codex else {"interrupt": True})
    elif "replies" in answer:
        decision = _answered(hook["tool_input"], answer["replies"])
    else:
        decisions = {"allowed": {"behavior": "allow"}, "denied": {"behavior": "deny", "message": DENIED}}
        decision = decisions.get(answer.get("outcome", ""))
    return {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}} if decision else {}


def _answered(given: Json, replies: list[Json]) -> Json:
    if not replies:
        return {"behavior": "deny", "message": UNANSWERED}
    if "questions" not in given:
        if replies[0]["choice"] == 0:
            return {"behavior": "allow", "updatedInput": given}
        return {"behavior": "deny", "message": NOT_APPROVED.format(json.dumps(replies[0]["words"], ensure_ascii=False))}
    answers = {asked["question"]: UNANSWERED for asked in given["questions"]}
    for asked, reply in zip(given["questions"], replies, strict=False):
        choice = reply["choice"]
        answers[asked["question"]] = (
            UNCLEAR.format(reply["words"]) if choice is None else asked["options"][choice]["label"]
        )
    return {"behavior": "allow", "updatedInput": given | {"answers": answers}}
