import grp
import os
import pwd
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import aiohttp
from playwright.async_api import expect

from sayline.client import connect
from sayline.signaling.access import certificates
from tests.e2e.phone import converse
from tests.e2e.rig import PERSON_VOICE, STORE, browser, join, serving, silence
from tests.e2e.visit import PUPPET, Visit, visiting
from tests.programs import FOLDER, free_port

ROOT = Path(__file__).parents[2]
NGINX = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/deployment.md").read_text("utf-8"), re.DOTALL)[1]


def test_a_server_that_mcp_starts_with_lan_holds_a_call_over_https(tmp_path):
    STORE.voice(PERSON_VOICE)
    command = ["unshare", "--net", "--map-root-user", sys.executable, "-m", "tests.e2e.on_a_lan", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stdout + done.stderr


async def test_with_a_local_link_the_page_and_the_tool_explain_lan(server, tmp_path):
    async with visiting(server, tmp_path, lang="de") as visit:
        assert "--lan" in visit.created["hint"]
        await visit.button("Einstellungen").click()
        await visit.button("Auf dem Handy weitermachen").click()
        await expect(visit.page.get_by_role("dialog")).to_contain_text("sayline serve --lan")
        await expect(visit.page.locator("#phone-qr")).to_be_hidden()
        await visit.assert_accessible()


@contextmanager
def nginx(folder, port, server_port):
    """With the manual's configuration, in which only ports and paths are changed."""
    site = re.sub(r"/etc/letsencrypt/\S+\.pem", str(folder / certificates.FILE), NGINX)
    site = site.replace("listen 443", f"listen 127.0.0.1:{port}").replace(":7295", f":{server_port}")
    temporary = "".join(
        f"{kind}_temp_path {folder}/{kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    user = f"{pwd.getpwuid(os.getuid()).pw_name} {grp.getgrgid(os.getgid()).gr_name}"
    (folder / "nginx.conf").write_text(
        f"user {user}; daemon off; master_process off; pid {folder}/nginx.pid; events {{}}\n"
        f"http {{ {temporary} access_log {folder}/other.log;\n{site.replace('/var/log/nginx', str(folder))} }}"
    )
    process = subprocess.Popen([FOLDER / "sbin/nginx", "-c", folder / "nginx.conf", "-e", folder / "nginx.log"])
    try:
        while True:
            assert process.poll() is None, (folder / "nginx.log").read_text()
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.05)
        yield
    finally:
        process.kill()
        process.wait()


async def test_a_call_goes_through_nginx_as_the_manual_sets_it_up(tmp_path, monkeypatch):
    proxy = tmp_path / "proxy"
    proxy.mkdir()
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates.current(proxy, "localhost").file))
    port, server_port = free_port(), free_port()
    public = f"https://localhost:{port}"
    with nginx(proxy, port, server_port):
        with serving(
            tmp_path, f"--port={server_port}", f"--public-url={public}", "--llm=false", "--bridging=false"
        ) as server:
            async with (
                browser(tmp_path, silence(1), ignore_https_errors=True) as context,
                connect(f"{public}/mcp", server.key) as tools,
            ):
                assert server.home_link.startswith(f"{public}/?invite=")
                await context.add_init_script(PUPPET)
                visit = Visit(await context.new_page(), tools, {}, [])
                await visit.page.goto(server.home_link)
                await visit.start()
                assert await context.cookies() == []
                agent = await join(tools)
                await converse(visit, agent)
                created = await tools.call("create_call")
                assert all(created[link].startswith(public) for link in ("human_url", "operator_invite_url"))
            assert "Traceback" not in server.log
        # An error is where nginx would quote the request.
        async with aiohttp.ClientSession() as http:
            assert (await http.get(server.home_link, ssl=False)).status == 502

    logs = "".join(file.read_text() for file in proxy.glob("*.log"))
    assert "GET 101" in logs and "POST 201" in logs
    assert "invite" not in logs and server.home_link[-32:] not in logs


async def test_the_manuals_proxy_outwaits_every_tool(server):
    async with aiohttp.ClientSession() as http:
        listed = await http.post(f"{server.url}/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
        tools = (await listed.json())["result"]["tools"]
    waits = [tool["inputSchema"]["properties"]["timeout"] for tool in tools if tool["name"] in ("next", "join")]
    assert max(wait["maximum"] for wait in waits) + 10 < int(re.search(r"proxy_read_timeout (\d+)s", NGINX)[1])
