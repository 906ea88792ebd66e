"""HTTP connections to one server, which another thread can cut."""

import ipaddress
import json
import re
import socket
import ssl
import threading
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any
from weakref import WeakSet

import httpx

from freemind_dagster.backends.faults import Fault, StoppedError, retry_delay, server_message
from freemind_dagster.backends.protocols import OpenAi
from freemind_dagster.domain.errors import InputError

SHORTEST_SECRET = 8

_CONNECT_SECONDS = 5
_DETAIL_CHARS = 300


class Connections:
    """One httpx client for each request in flight: a shared client scans its whole pool at every request."""

    def __init__(self, url: str, key: str | None) -> None:
        self._url = url
        self._key = key
        self._lock = threading.Lock()
        self._idle: list[httpx.Client] = []
        self._sockets: WeakSet[socket.socket] = WeakSet()
        self._closed = False

    def exchange(self, path: str, body: object, timeout: float) -> Any:
        """POST `body`, or GET when it is None, and return the reply's JSON. Raises `Fault`."""
        client = self._take()
        try:
            response = client.request(
                "GET" if body is None else "POST",
                _address(self._url, path),
                content=None if body is None else json.dumps(body).encode(),
                timeout=httpx.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS)),
                extensions={"trace": self._note_socket},
            )
        except httpx.InvalidURL as error:
            raise InputError(f"{self._url} is not an address: {error}. Check --base-url.") from None
        except (httpx.ReadTimeout, httpx.WriteTimeout):
            raise Fault(f"no answer in {timeout:g} s", slow=True) from None
        except httpx.RequestError as error:
            raise Fault(self._printable(str(error) or type(error).__name__)) from None
        finally:
            self._give_back(client)
        if response.status_code == 200:
            with suppress(ValueError, RecursionError):
                reply = json.loads(response.content.decode(errors="replace"))
                if isinstance(reply, dict) and not reply.get("error"):
                    return reply
        detail = self._printable(server_message(response.text)) or response.reason_phrase
        raise Fault(detail, response.status_code, response.headers.get("Retry-After") or retry_delay(response.text))

    def redact(self, text: str) -> str:
        """Some servers quote the key that they were sent."""
        if not self._key:
            return text
        # A server that needs no key is often given one like "x", which must not be cut out of words.
        pattern = re.escape(self._key) if len(self._key) >= SHORTEST_SECRET else rf"(?<!\w){re.escape(self._key)}(?!\w)"
        return re.sub(pattern, "[key]", text)

    def close(self) -> None:
        """Wakes the threads that wait for a reply, and tells the server to stop working on it."""
        with self._lock:
            self._closed = True
            sockets, idle, self._idle = list(self._sockets), self._idle, []
        for connection in sockets:
            _cut(connection)
        for client in idle:
            client.close()

    def _printable(self, text: str) -> str:
        line = " ".join(self.redact(text).split())[:_DETAIL_CHARS].rstrip(".")
        return "".join(character for character in line if character.isprintable())

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return httpx.create_ssl_context()

    def _take(self) -> httpx.Client:
        with self._lock:
            if self._closed:
                raise StoppedError("The connection to the model server was closed.")
            if self._idle:
                return self._idle.pop()
            headers = {"Content-Type": "application/json"}
            if self._key:
                headers["Authorization"] = f"Bearer {self._key}"
                if "?api-version=" in self._url:  # there, Azure takes a bearer for a sign-in token, not for a key
                    headers["api-key"] = self._key
            try:
                # httpx would send even a loopback request through HTTP_PROXY.
                return httpx.Client(headers=headers, verify=self._tls, trust_env=not is_loopback(self._url))
            except (ImportError, ValueError, OSError, httpx.InvalidURL) as error:
                raise InputError(
                    f"No connection to {self._url} can be set up ({type(error).__name__}). "
                    "Check --base-url, and the HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE variables."
                ) from None

    def _give_back(self, client: httpx.Client) -> None:
        with self._lock:
            if self._closed:
                client.close()
            else:
                self._idle.append(client)

    def _note_socket(self, event: str, info: dict[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            connection = info["return_value"].get_extra_info("socket")
            with self._lock:
                self._sockets.add(connection)
                if self._closed:
                    _cut(connection)


@lru_cache(maxsize=256)  # parsing it is a tenth of httpx's work on a request
def _address(url: str, path: str) -> httpx.URL:
    """Azure shows its users the whole address of a chat, with a query that every request needs."""
    base, mark, query = url.partition("?")
    return httpx.URL(base.rstrip("/").removesuffix(OpenAi.chat_path) + path + mark + query)


def _cut(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


def is_loopback(url: str) -> bool:
    host = httpx.URL(url).host.rstrip(".")
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified
