"""Which model recognises when, and how the large one gets here."""

import asyncio
import errno
import gc
import hashlib
import threading
import weakref
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from sayline.pipeline.engines import cache, download, recognisers
from sayline.pipeline.engines.cache import ModelStore
from sayline.pipeline.engines.parakeet.model import Parakeet
from sayline.pipeline.engines.progress import Progress
from sayline.pipeline.engines.protocols import Hints, ModelError, Transcript
from sayline.pipeline.engines.recognisers import Choice, Recognisers, Upgrade
from sayline.pipeline.engines.scheduling.health import Health


class Store:
    def __init__(self, has=False):
        self.has, self.arrives, self.faults, self.loaded = has, threading.Event(), [], weakref.WeakSet()

    def has_parakeet(self):
        return self.has

    def parakeet_progress(self):
        return Progress("parakeet", 400, 1000)

    def parakeet(self):
        if self.faults:
            raise self.faults.pop()
        assert self.has or self.arrives.wait(30)
        self.has = True
        return Path("parakeet")

    def whisper(self, name):
        return Path("whisper")

    whisper_decoder = whisper


@pytest.fixture
def store(monkeypatch):
    store = Store()

    class Model:
        def __init__(self, folder, *_):
            self.name = folder.name
            store.loaded.add(self)

        def knows(self, lang):
            return lang != "xx"

        def recognise(self, pcm, hints):
            yield Transcript(self.name)

    monkeypatch.setattr(recognisers, "Whisper", Model)
    monkeypatch.setattr(recognisers, "Parakeet", type("Large", (Model,), {"knows": staticmethod(Parakeet.knows)}))
    monkeypatch.setattr(recognisers, "LOOK_EVERY_S", 0.01)
    monkeypatch.setattr(recognisers, "FIRST_RETRY_S", 0.2)
    return store


async def who(both, lang="en"):
    assert await both.knows(lang)
    return next(both.recognise(None, Hints(lang))).text


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.005)


def loaded(store):
    gc.collect()
    return sorted(model.name for model in store.loaded)


async def test_whisper_answers_until_parakeet_is_ready_and_then_leaves_the_memory(store):
    both, store.faults = Recognisers(store, Choice("base", parakeet=True), Health()), [ModelError("offline")]
    assert await who(both) == "whisper"
    fetching = asyncio.create_task(both.fetch_parakeet())
    await until(lambda: both.upgrade and both.upgrade.state == "failed")
    await until(lambda: both.upgrade == Upgrade("downloading", 40))
    assert await who(both) == "whisper"
    store.arrives.set()
    await fetching
    assert (await who(both), both.upgrade, loaded(store)) == ("parakeet", None, ["parakeet"])


async def test_whisper_is_loaded_only_for_a_language_that_parakeet_lacks(store):
    both, store.has = Recognisers(store, Choice("base", parakeet=True), Health()), True
    assert (await who(both, "de"), loaded(store)) == ("parakeet", ["parakeet"])
    assert (await who(both, "ja"), await who(both), await both.knows("xx")) == ("whisper", "parakeet", False)


@pytest.mark.parametrize(("parakeet", "lang"), [(False, "en"), (True, "ja")])
async def test_parakeet_is_not_fetched_while_no_call_would_use_it(store, parakeet, lang):
    both = Recognisers(store, Choice("base", parakeet), Health())
    store.arrives.set()
    fetching = asyncio.create_task(both.fetch_parakeet())
    assert await who(both, lang) == "whisper"
    await asyncio.sleep(0.1)
    assert not (store.has or both.upgrade or fetching.done())
    fetching.cancel()


WEIGHTS = bytes(range(256)) * 400


@pytest.fixture
def hub(monkeypatch):
    """It serves one file, and converting it is copying it."""

    class Hub(BaseHTTPRequestHandler):
        content, asked = WEIGHTS, []

        def do_GET(self):
            start = int(self.headers.get("Range", "bytes=0-")[6:-1])
            Hub.asked.append((self.path, start))
            self.send_response(206 if start else 200)
            self.send_header("Content-Range", f"bytes {start}-{len(WEIGHTS) - 1}/{len(WEIGHTS)}")
            self.send_header("Content-Length", str(len(WEIGHTS) - start))
            self.end_headers()
            self.wfile.write(Hub.content[start:])

        def log_message(self, *_):
            pass

    pinned = download.Pinned("our/model", "a" * 40, {"weights": (len(WEIGHTS), hashlib.sha256(WEIGHTS).hexdigest())})
    monkeypatch.setattr(cache, "PARAKEET", pinned)
    monkeypatch.setattr(
        cache, "_convert", lambda _, source, to: (to / "made").write_bytes((source / "weights").read_bytes())
    )
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever).start()
        address = f"http://127.0.0.1:{server.server_port}/{{repo_id}}/{{revision}}/{{filename}}"
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", address)
        yield Hub
        server.shutdown()


def test_a_download_goes_on_from_where_it_stopped_and_its_source_is_not_kept(hub, tmp_path):
    (source := tmp_path / "our--model-aaaaaaa.v1.source").mkdir()
    (source / "weights").write_bytes(WEIGHTS[:1000])
    assert ModelStore(tmp_path).parakeet_progress().done_bytes == 1000
    assert (ModelStore(tmp_path).parakeet() / "made").read_bytes() == WEIGHTS
    assert hub.asked == [(f"/our/model/{'a' * 40}/weights", 1000)] and not source.exists()


def test_other_bytes_than_the_pinned_ones_are_refused_and_fetched_anew(hub, tmp_path):
    hub.content = WEIGHTS[::-1]
    with pytest.raises(ModelError, match="weights of our/model arrived damaged"):
        ModelStore(tmp_path).parakeet()
    hub.content = WEIGHTS
    assert (ModelStore(tmp_path).parakeet() / "made").read_bytes() == WEIGHTS


@pytest.mark.parametrize("when", ["before", "while downloading", "while converting"])
def test_a_full_disk_is_named(hub, tmp_path, monkeypatch, when):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    if when == "before":
        monkeypatch.setattr(cache, "PARAKEET_ROOM_BYTES", 10**18)
    elif when == "while downloading":
        monkeypatch.setattr("huggingface_hub.file_download.http_get", full)
    else:
        monkeypatch.setattr(cache, "_convert", full)
    with pytest.raises(ModelError, match=f"The disk of {tmp_path} is (too )?full"):
        ModelStore(tmp_path, mend=True).parakeet()
    assert len(hub.asked) == (when == "while converting")
