"""Invented traffic: quiet days, bursts, and a webhook to hear about them."""

import json
import threading
from contextlib import contextmanager
from datetime import date, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

from tests.support.exports import tweet
from tests.support.labellers import OUTAGE, ScriptedLabeller

OPINION = (True, "retour_client", "neutre", "autre", 0)
GRAVE = (True, "probleme", "tres_negatif", "panne", 8)


def labeller():
    """A text with "coupure" is an outage, and a grave one with "honte". Any other is an opinion."""
    return ScriptedLabeller(
        lambda question: (
            OPINION if "coupure" not in question.full_text else GRAVE if "honte" in question.full_text else OUTAGE
        )
    )


def quiet(first, days):
    """Three customers a day, at 09:00, 12:00 and 17:00 UTC."""
    dates = (date.fromisoformat(first) + timedelta(days=offset) for offset in range(days))
    return [
        tweet(
            f"{day:%Y%m%d}{hour:02}", "@free un avis sur mon forfait", f"{day} {hour:02}:00", f"calme_{day:%j}_{hour}"
        )
        for day in dates
        for hour in (9, 12, 17)
    ]


def burst(hour, authors, text="@free coupure de la fibre à Rennes", **columns):
    """`hour` is in UTC, such as "2024-03-20 19"."""
    stem = "".join(filter(str.isdigit, hour))
    return [tweet(f"{stem}{n:03}", text, f"{hour}:{n % 60:02}", f"foule_{stem}_{n}", **columns) for n in range(authors)]


@contextmanager
def webhook():
    """A server on loopback, with its `url` (or `apprise`), the `calls` that it took, and the `status` it answers."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if server.status == 200:
                server.calls.append(body)
            if server.status:  # 0 hangs up
                self.send_response(server.status)
                self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls, server.status, server.url = [], 200, f"http://127.0.0.1:{server.server_port}/hook/s3cret"
        server.apprise = server.url.replace("http:", "json:")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
