"""A model hub of the tests' own."""

import hashlib
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from sayline.pipeline.engines.cache import voice_source
from tests.e2e.rig import AGENT_VOICE, STORE


@pytest.fixture
def hub():
    """Serves a recogniser in CTranslate2's format as `tests/whisper`, and the default voice."""
    folders = STORE.whisper("Base"), voice_source(AGENT_VOICE).parent

    class Hub(BaseHTTPRequestHandler):
        cut_short = False

        def do_HEAD(self):
            name = self.path.rpartition("/")[2]
            file = next((folder / name for folder in folders if (folder / name).is_file()), None)
            content = file.read_bytes() if file else b""
            self.send_response(200 if file else 404)
            self.send_header("X-Repo-Commit", [*re.findall("[0-9a-f]{40}", self.path), "a" * 40][0])
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            return content

        def do_GET(self):
            content = self.do_HEAD()
            if Hub.cut_short and self.path.endswith(".bin"):
                self.wfile.write(content[: len(content) // 2])
                Hub.half_sent.set()
                Hub.done.wait(60)
            else:
                self.wfile.write(content)

        def log_message(self, *_):
            pass

    Hub.half_sent, Hub.done = threading.Event(), threading.Event()
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever).start()
        Hub.url = f"http://127.0.0.1:{server.server_port}"
        yield Hub
        Hub.done.set()
        server.shutdown()
