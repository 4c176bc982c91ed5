"""A model whose every answer a test writes, behind Anthropic's and OpenAI's streaming interfaces."""

import asyncio
import json
from contextlib import asynccontextmanager, suppress
from itertools import count

from aiohttp import web

_ids = count(1)


class Request:
    def __init__(self, body, response):
        self.body, self.response, self.done = body, response, asyncio.Event()
        self.history = body.get("messages") or body["input"]
        self.has_begun = False

    @property
    def news(self):
        """All that has come since the model last answered."""
        own = [
            place
            for place, item in enumerate(self.history)
            if item.get("role") == "assistant" or item.get("type") in ("function_call", "custom_tool_call")
        ]
        return json.dumps(self.history[max(own, default=-1) + 1 :], ensure_ascii=False)

    async def send(self, kind, **fields):
        # A client that has been cancelled reads no more.
        with suppress(ConnectionError):
            await self.response.write(f"event: {kind}\ndata: {json.dumps({'type': kind} | fields)}\n\n".encode())


class Anthropic(Request):
    blocks, in_text = 0, False

    async def _begin(self):
        if not self.has_begun:
            self.has_begun = True
            message = {"id": f"msg_{next(_ids)}", "type": "message", "role": "assistant", "model": self.body["model"]}
            usage = {"input_tokens": 1, "output_tokens": 1}
            await self.send("message_start", message=message | {"content": [], "usage": usage})

    async def write(self, text):
        await self._begin()
        if not self.in_text:
            await self.send("content_block_start", index=self.blocks, content_block={"type": "text", "text": ""})
        self.in_text = True
        await self.send("content_block_delta", index=self.blocks, delta={"type": "text_delta", "text": text})

    async def _end_block(self):
        await self.send("content_block_stop", index=self.blocks)
        self.blocks, self.in_text = self.blocks + 1, False

    async def finish(self, *tools, text=""):
        """Each tool is its name and its arguments."""
        await (self.write(text) if text else self._begin())
        if self.in_text:
            await self._end_block()
        for name, arguments in tools:
            block = {"type": "tool_use", "id": f"toolu_{next(_ids)}", "name": name, "input": {}}
            await self.send("content_block_start", index=self.blocks, content_block=block)
            delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
            await self.send("content_block_delta", index=self.blocks, delta=delta)
            await self._end_block()
        reason = "tool_use" if tools else "end_turn"
        await self.send("message_delta", delta={"stop_reason": reason}, usage={"output_tokens": 1})
        await self.send("message_stop")
        self.done.set()


class OpenAi(Request):
    async def finish(self, *tools, text=""):
        """A tool of an MCP server is named NAMESPACE.TOOL."""
        response = {"id": f"resp_{next(_ids)}"}
        await self.send("response.created", response=response)
        if text:
            content = [{"type": "output_text", "text": text}]
            item = {"type": "message", "role": "assistant", "id": f"msg_{next(_ids)}", "content": content}
            await self.send("response.output_item.done", item=item)
        for name, arguments in tools:
            namespace, _, name = name.rpartition(".")
            item = {"type": "function_call", "call_id": f"call_{next(_ids)}", "name": name}
            item |= {"arguments": json.dumps(arguments)} | ({"namespace": namespace} if namespace else {})
            await self.send("response.output_item.done", item=item)
        usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
        await self.send("response.completed", response=response | {"usage": usage})
        self.done.set()


class Model:
    def __init__(self):
        self.requests, self.url = 0, ""
        """Also those that a client makes on the side, such as for a title."""
        self._waiting = asyncio.Queue()

    async def asked(self, timeout_s=40):
        return await asyncio.wait_for(self._waiting.get(), timeout_s)

    @property
    def is_asked(self):
        return not self._waiting.empty()

    async def handle(self, http):
        body, response = await http.json(), web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        self.requests += 1
        await response.prepare(http)
        request = (Anthropic if "messages" in body else OpenAi)(body, response)
        if body.get("tools") and "[SUGGESTION MODE" not in request.news and "format" not in body.get("text", {}):
            self._waiting.put_nowait(request)
        else:
            await request.finish(text="{}")
        await request.done.wait()
        return response


@asynccontextmanager
async def scripted_model():
    model, app = Model(), web.Application(client_max_size=2**26)
    app.add_routes([web.post("/v1/messages", model.handle), web.post("/v1/responses", model.handle)])
    runner = web.AppRunner(app, shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        model.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
        yield model
    finally:
        await runner.cleanup()
