import asyncio
import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import numpy as np
import pytest

pytest.importorskip("tornado")

from tornado.websocket import websocket_connect

from trajsig_ros.cli.main import main
from trajsig_ros.view.server import PAGE, Server

UPGRADE = {
    "Upgrade": "websocket",
    "Connection": "Upgrade",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
    "Sec-WebSocket-Version": "13",
}


@pytest.fixture
def server():
    with Server() as server:
        yield server


def status(server, path, **headers):
    with closing(HTTPConnection("127.0.0.1", urlsplit(server.url).port, timeout=30)) as connection:
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def test_only_its_own_page_may_open_the_socket(server):
    own, port = server.url.rstrip("/"), urlsplit(server.url).port
    assert own == f"http://127.0.0.1:{port}"
    assert status(server, "/socket", Origin=own, **UPGRADE) == 101
    for origin in ("http://site.example", f"http://127.0.0.1:{port + 1}", "null", ""):
        assert status(server, "/socket", Origin=origin, **UPGRADE) == 403
    rebound = f"site.example:{port}"
    assert status(server, "/socket", Host=rebound, Origin=f"http://{rebound}", **UPGRADE) == 403
    assert status(server, "/", Host=rebound) == 403
    # As through an SSH tunnel.
    assert (
        status(server, "/socket", Host="localhost:9", Origin="http://localhost:9", **UPGRADE) == 101
    )


def test_it_serves_the_page_and_no_other_file(server):
    assert {status(server, f"/{file.name}") for file in PAGE.iterdir()} == {200}
    assert {status(server, path) for path in ("/../server.py", "/%2e%2e/a.js", "/a.js")} == {404}


def test_beyond_loopback_it_takes_the_key():
    with Server("0.0.0.0") as server:
        key = urlsplit(server.url).fragment
        assert len(key) > 20
        for given, wanted in (("", 403), (key[:-1], 403), ("%C3%A9", 403), (key, 101)):
            assert status(server, f"/socket?key={given}", **UPGRADE) == wanted


def test_another_site_can_neither_connect_nor_frame_the_page(server, browser, tmp_path):
    (tmp_path / "index.html").write_text(f"<iframe src='{server.url}'></iframe>")
    files = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), files) as site, browser.new_page() as page:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{site.server_port}/")
        assert page.frames[1].locator("#cue").count() == 0
        with page.expect_console_message(lambda line: "response code: 403" in line.text):
            page.evaluate("(url) => new WebSocket(url)", f"ws{server.url[4:]}socket")
        assert not server.pages
        site.shutdown()


def test_a_page_that_does_not_read_holds_up_nothing(server):
    noise = np.random.default_rng(0).integers(0, 255, (720, 960, 3), np.uint8)
    address = urlsplit(server.url)
    with socket.create_connection((address.hostname, address.port)) as stuck:
        lines = [f"{name}: {value}" for name, value in (UPGRADE | {"Host": "localhost"}).items()]
        stuck.sendall("\r\n".join(["GET /socket HTTP/1.1", *lines, "", ""]).encode())
        until(lambda: server.pages)
        (page,) = server.pages

        async def watch():
            good = await websocket_connect(f"ws://{address.netloc}/socket")
            for number in range(40):
                stuck.sendall(b"\x81\x84\0\0\0\0next")
                until(lambda: server.waiting - {page})
                server.show({"number": number}, noise.copy())
                assert (await good.read_message()).startswith(b"\xff\xd8")
                assert json.loads(await good.read_message()) == {"number": number}
                await good.write_message("next")
            good.close()

        # Playwright may have a loop running on this thread.
        with ThreadPoolExecutor() as pool:
            pool.submit(asyncio.run, watch()).result()
        # One frame at most waits for it, of the 20 MB that were shown.
        assert len(page.ws_connection.stream._write_buffer) < 1_000_000


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--camera", "99"], "camera 99 cannot be opened"),
        (["--camera", "missing.mp4"], "no such camera"),
        (["missing.csv"], "no such file"),
        (["missing.csv", "--speed", "0"], "--speed"),
        (["missing.csv", "--port", "70000"], "port must be"),
        (["missing.csv", "--port", "USED"], "Address already in use"),
        (["--wake", "hey"], "does not reach running nodes"),
    ],
)
def test_a_bad_start_gets_one_line(words, cause, server, capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = [word.replace("USED", str(urlsplit(server.url).port)) for word in words]
    assert main(["view", "--port", "0", *words]) == 1
    printed, errors = capfd.readouterr()
    assert cause in errors
    assert (printed, errors.count("\n"), list(tmp_path.iterdir())) == ("", 1, [])
