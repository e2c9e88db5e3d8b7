"""A viser server that answers its own page alone.

A browser lets any web page open a socket to this machine, and viser accepts them all. It has no setting for that, so
the call that opens its port is wrapped.
"""

from __future__ import annotations

import io
import ipaddress
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from http import HTTPStatus
from unittest.mock import patch
from urllib.parse import urlsplit

import viser
from websockets.asyncio.server import ServerConnection, serve
from websockets.http11 import Request, Response

from vl3d_ros.errors import InputError

DEFAULT_PORT = 8080
# The page may load nothing from elsewhere, and no other page may frame it.
_POLICY = "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'none'"
Responder = Callable[[ServerConnection, Request], Response | None]


def listen(host: str, port: int | None) -> socket.socket:
    """Without a `port`, the default one, or any that is free if that is taken."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    if port is None:
        with suppress(OSError):
            return socket.create_server((host, DEFAULT_PORT), family=family)
    try:
        return socket.create_server((host, port or 0), family=family)
    except OSError as error:
        raise InputError(f"cannot listen on {host}{f', port {port}' if port else ''}: {error.strerror}") from None


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def address_of(listener: socket.socket) -> str:
    """For a browser on this machine."""
    host, port, *_ = listener.getsockname()
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


@contextmanager
def guarded_server(listener: socket.socket, host: str) -> Iterator[viser.ViserServer]:
    """`host` is the name that the listener was opened with."""
    names = {"localhost", host.lower()}
    if not is_loopback(listener):
        names |= {socket.gethostname().lower(), f"{socket.gethostname().lower()}.local"}

    def guarded_serve(handler: Callable, *_: object, process_request: Responder, **options: object) -> serve:
        def respond(connection: ServerConnection, request: Request) -> Response | None:
            if not _is_from_own_page(request, names):
                return connection.respond(HTTPStatus.FORBIDDEN, "Open the address that `vl3d view` printed.\n")
            if response := process_request(connection, request):
                response.headers["Content-Security-Policy"] = _POLICY
            return response

        return serve(handler, sock=listener, process_request=respond, **options)  # type: ignore[arg-type]

    with patch("websockets.asyncio.server.serve", guarded_serve), redirect_stdout(io.StringIO()):
        server = viser.ViserServer(host, 0, verbose=False)
    try:
        yield server
    finally:
        with redirect_stdout(io.StringIO()):
            server.stop()


def _is_from_own_page(request: Request, names: set[str]) -> bool:
    host = "".join(request.headers.get_all("Host"))
    if any(urlsplit(origin).netloc != host for origin in request.headers.get_all("Origin")):
        return False
    if "?" in request.path:  # By a query, a link could make the page play a foreign recording, with its scripts.
        return False
    # Another site can point a name of its own at this machine, but it cannot own an address.
    name = urlsplit(f"//{host}").hostname or ""
    with suppress(ValueError):
        return bool(ipaddress.ip_address(name))
    return name in names
