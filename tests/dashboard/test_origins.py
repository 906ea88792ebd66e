"""Refusing a page from another site makes the server look nothing up."""

import http.client
from urllib.parse import urlsplit

import pytest

from tests.support.browser import dashboard

pytestmark = pytest.mark.slow

# Loaded first by the server's Python. Streamlit's look-ups become notes in a file, and any other way out of this
# machine is noted and fails before the system hears of it.
WATCH = """
import sys

def note(what):
    with open({notes!r}, "a") as file:
        print(what, file=file)

def audit(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    if host not in (None, "127.0.0.1", "::1", "localhost"):
        note(host)
        raise OSError("only loopback is allowed")

if "run" in sys.orig_argv:
    sys.addaudithook(audit)
    from streamlit import net_util
    net_util.get_internal_ip = lambda: note("inside address")
    net_util.get_external_ip = lambda: note("outside address")
    note("watching")
"""


def handshake(address, origin):
    connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=90)
    headers = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "RnJlZU1pbmQgb3JpZ2lucw==",
        "Origin": origin,
    }
    try:
        connection.request("GET", "/_stcore/stream", headers=headers)
        return connection.getresponse().status
    finally:
        connection.close()


def test_another_origin_is_refused_with_no_look_up(home, tmp_path):
    notes = tmp_path / "notes.txt"
    (tmp_path / "sitecustomize.py").write_text(WATCH.format(notes=str(notes)))
    with dashboard(home, PYTHONPATH=str(tmp_path)) as address:
        assert [handshake(address, origin) for origin in (address, "http://ailleurs.invalid")] == [101, 403]
    assert notes.read_text().splitlines() == ["watching"]
