"""Serving the page, on a thread of its own.

The files hold nothing private. Pictures, state and commands all go through one WebSocket, which a
browser opens for another site only with that site's Origin.
"""

import asyncio
import ipaddress
import json
import logging
import secrets
import socket
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from queue import Queue
from typing import Any

import cv2
from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import Application, HTTPError, RequestHandler
from tornado.websocket import WebSocketHandler

from trajsig_ros.errors import TrajsigError
from trajsig_ros.tracking.images import Pixels

PAGE = Path(__file__).with_name("page")
TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
HEADERS = {
    # No other site may frame the page, and so lay its own buttons over ours.
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cache-Control": "no-cache",
}
MAX_MESSAGE_BYTES = 4096
MAX_COMMANDS = 32
PICTURE_WIDTH = 960

# A refused request is the visitor's problem, and a line for each would bury the events.
logging.getLogger("tornado.general").setLevel(logging.ERROR)


class Server:
    """Use it in a `with` block. No method waits for a page.

    A page asks for each frame once it has drawn the one before, so nothing queues up for a slow
    one. Beyond loopback, a page must know the key that is in `url`.
    """

    def __init__(self, host: str = "127.0.0.1", port: int = 0) -> None:
        if not 0 <= port < 1 << 16:
            raise TrajsigError(f"the port must be between 0 and 65535, not {port}")
        try:
            self._sockets = bind_sockets(port, host or "127.0.0.1")
        except (OSError, UnicodeError) as error:
            raise TrajsigError(
                f"cannot listen on {host}, port {port}: {getattr(error, 'strerror', error)}; "
                "choose another --port or --host (port 0 takes a free one)"
            ) from error
        addresses = [ipaddress.ip_address(each.getsockname()[0]) for each in self._sockets]
        self.key = "" if all(a.is_loopback for a in addresses) else secrets.token_urlsafe(16)
        name = f"[{addresses[0]}]" if addresses[0].version == 6 else str(addresses[0])
        name = socket.gethostname() if addresses[0].is_unspecified else name
        self.names = {name, "localhost", "127.0.0.1", "[::1]"}
        self.url = f"http://{name}:{self._sockets[0].getsockname()[1]}/"
        self.url += f"#{self.key}" if self.key else ""
        self.pages: set[_Socket] = set()
        self.waiting: set[_Socket] = set()
        self.inbox: Queue[str] = Queue(MAX_COMMANDS)
        self._encoded: tuple[Pixels | None, bytes] = None, b""
        self._started = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), daemon=True)

    def __enter__(self) -> "Server":
        self._thread.start()
        self._started.wait()
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    def commands(self) -> Iterator[str]:
        """What the pages have sent since the last call."""
        return (self.inbox.get() for _ in range(self.inbox.qsize()))

    def show(self, state: Mapping[str, Any], picture: Pixels | None) -> None:
        """Give the `waiting` pages a frame. Neither argument may be changed afterwards."""
        self._loop.call_soon_threadsafe(self._send, state, picture)

    async def _serve(self) -> None:
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        routes: Any = [("/socket", _Socket), (r"/(\w+\.\w+|)", _File)]
        application = Application(
            routes,
            server=self,
            websocket_max_message_size=MAX_MESSAGE_BYTES,
            log_function=lambda _: None,
        )
        http = HTTPServer(application, max_body_size=MAX_MESSAGE_BYTES)
        http.add_sockets(self._sockets)
        self._started.set()
        await self._stop.wait()
        http.stop()
        for page in list(self.pages):
            page.hang_up()
        await http.close_all_connections()

    def _send(self, state: Mapping[str, Any], picture: Pixels | None) -> None:
        pages, self.waiting = self.waiting, set()
        if pages and picture is not None and picture is not self._encoded[0]:
            self._encoded = picture, _jpeg(picture)
        text = json.dumps(state, allow_nan=False)
        for page in pages:
            page.send(text, b"" if picture is None else self._encoded[1])


class _Guarded(RequestHandler):
    @property
    def server(self) -> Server:
        server: Server = self.settings["server"]
        return server

    def set_default_headers(self) -> None:
        for name, value in HEADERS.items():
            self.set_header(name, value)

    def prepare(self) -> None:
        # A site whose own name has come to mean 127.0.0.1 would pass the check of Origin.
        if not self.server.key and self.request.host_name not in self.server.names:
            raise HTTPError(403)


class _File(_Guarded):
    def get(self, name: str) -> None:
        path = PAGE / (name or "index.html")
        if path.suffix not in TYPES or not path.is_file():
            raise HTTPError(404)
        self.set_header("Content-Type", f"{TYPES[path.suffix]}; charset=utf-8")
        self.write(path.read_bytes())


class _Socket(_Guarded, WebSocketHandler):
    """Tornado itself refuses an Origin whose host and port are not those of Host."""

    _picture = b""
    _writing: "asyncio.Future[None] | None" = None

    def prepare(self) -> None:
        super().prepare()
        given = self.get_query_argument("key", "").encode()
        if self.server.key and not secrets.compare_digest(given, self.server.key.encode()):
            raise HTTPError(403)

    def open(self, *_: str, **__: str) -> None:
        self.set_nodelay(True)
        self.server.pages.add(self)
        self.server.waiting.add(self)

    def on_message(self, message: str | bytes) -> None:
        if message == "next":
            self.server.waiting.add(self)
        elif isinstance(message, str) and not self.server.inbox.full():
            self.server.inbox.put(message)

    def on_close(self) -> None:
        self.server.pages.discard(self)
        self.server.waiting.discard(self)

    def send(self, text: str, picture: bytes) -> None:
        if not self.ws_connection or self.ws_connection.is_closing():
            return
        if self._writing and not self._writing.done():
            # It asks for frames without reading them.
            self.server.waiting.add(self)
            return
        if picture and picture is not self._picture:
            self._picture = picture
            self._write(picture)
        self._write(text)

    def hang_up(self) -> None:
        """Without the closing handshake, which a page that is stuck would never answer."""
        protocol: Any = self.ws_connection
        if protocol:
            protocol.stream.close()

    def _write(self, message: str | bytes) -> None:
        if self.ws_connection and not self.ws_connection.is_closing():
            self._writing = self.write_message(message, binary=isinstance(message, bytes))
            # A page may be closed at any moment, which is no error.
            self._writing.add_done_callback(lambda done: done.cancelled() or done.exception())


def _jpeg(picture: Pixels) -> bytes:
    if (zoom := PICTURE_WIDTH / max(picture.shape[:2])) < 1:
        size = [max(round(side * zoom), 1) for side in picture.shape[1::-1]]
        picture = cv2.resize(picture, size, interpolation=cv2.INTER_LINEAR)
    return bytes(cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 80])[1])
