"""X's API v2 on loopback, as its documentation describes it, with a clock of its own and faults on demand.

with XServer([post(1, "@free bonjour", at=NOW)]) as x:
    x.faults[2] = RATE_LIMIT
    settings = load_settings(**x.settings())
"""

import json
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

TOKEN = "AAAAtest%2Ftoken-0123456789"
_PROBLEMS = "https://api.twitter.com/2/problems/"
_EPOCH_MS = 1288834974657
_LINKS = {"in_reply_to": "replied_to", "quoted_status": "quoted", "retweeted_status": "retweeted"}


@dataclass
class Reply:
    status: int
    body: object
    headers: dict = field(default_factory=dict)


HANG_UP = object()
HALF_A_PAGE = object()
DOWN = Reply(503, {"title": "Service Unavailable", "detail": "Service Unavailable", "type": "about:blank"})
QUOTA = Reply(
    429,
    {
        "title": "UsageCapExceeded",
        "detail": "Usage cap exceeded: Monthly product cap",
        "type": _PROBLEMS + "usage-capped",
    },
    {"x-rate-limit-reset": "1"},
)
NO_CREDIT = Reply(402, {"errors": [{"message": "Your account has no credits"}]})


def rate_limit(seconds):
    """A fault that reads the time when it strikes."""
    body = {"title": "Too Many Requests", "detail": "Too Many Requests", "type": "about:blank"}
    return lambda: Reply(429, body, {"x-rate-limit-reset": str(int(time.time() + seconds))})


def invalid(name, message):
    errors = [{"parameters": {name: []}, "message": message}]
    return Reply(400, {"errors": errors, "title": "Invalid Request", "detail": "One or more parameters is invalid."})


def post(at, text="@free plus de connexion depuis ce matin", by="client_a", number=0, **columns):
    """A row of an export, whose id holds its time. `columns` are such as `in_reply_to=id`."""
    post_id = (int(at.timestamp() * 1000) - _EPOCH_MS << 22) + number
    user_id = str(int.from_bytes(by.encode()) % 10**15)
    row = {"created_at": at.isoformat(" "), "full_text": text, "screen_name": by, "name": by.title()}
    return {"id": str(post_id), **row, "user_id": user_id, **columns}


class XServer:
    """Serves rows of an export. With no `now`, its search reaches every post; the query `*` matches them all."""

    def __init__(self, rows=(), now=None, spelling="tweet", page_size=100):
        self.rows = {row["id"]: row for row in rows}
        self.now, self.spelling, self.page_size = now, spelling, page_size
        self.protected, self.authorless, self.histories = set(), set(), {}
        self.faults = {}
        """By the number of the request, from 1: a `Reply`, `HANG_UP`, `HALF_A_PAGE`, or a function that gives one."""
        self.requests, self.served = [], []
        self._tokens = {}

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.x = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def settings(self, **others):
        return {"x_base_url": self.url, "x_bearer_token": TOKEN, "x_daily_posts": 100_000} | others

    def variables(self, **others):
        return {f"FREEMIND_{name.upper()}": str(value) for name, value in self.settings(**others).items()}

    def add(self, *rows):
        self.rows |= {row["id"]: row for row in rows}

    def edit(self, old, new):
        history = [*self.histories.get(old["id"], [old["id"]]), new["id"]]
        self.histories |= dict.fromkeys(history, history)
        self.add(new)

    def fail_next(self, *faults):
        self.faults |= dict(enumerate(faults, len(self.requests) + 1))

    def expire_tokens(self):
        self._tokens.clear()

    def answer(self, path, asked, authorization):
        if authorization != f"Bearer {TOKEN}":
            return Reply(401, {"title": "Unauthorized", "detail": f"Unauthorized: {authorization}", "status": 401})
        if path == "/2/tweets/search/recent":
            return self._search(asked)
        if path == "/2/tweets":
            return self._look_up(asked)
        return Reply(404, "<html>Not found</html>")

    def _search(self, asked):
        most, query = int(asked.get("max_results", 10)), asked.get("query", "")
        if not 10 <= most <= 100:
            return invalid("max_results", "The `max_results` query parameter value is not between 10 and 100")
        if not 0 < len(query) <= 512 or query.count("(") != query.count(")"):
            return invalid("query", "There were errors processing your request: mismatched input")
        reach = self.now - timedelta(days=7) if self.now else datetime.min.replace(tzinfo=UTC)
        for name in {"since_id", "until_id"} & asked.keys():
            if self.now and ((int(asked[name]) >> 22) + _EPOCH_MS) / 1000 < reach.timestamp():
                return invalid(name, f"'{name}' must be a tweet id created after {reach:%Y-%m-%dT%H:%MZ}.")
        bounds = (query, asked.get("since_id"), asked.get("until_id"))
        before = int(asked.get("until_id", 10**19))
        if token := asked.get("next_token"):
            if self._tokens.get(token, (None,))[0] != bounds:
                return invalid("next_token", "The `next_token` query parameter value is not valid")
            before = self._tokens[token][1]
        found = []
        for post_id in sorted(map(int, self.rows), reverse=True):
            row = self.rows[str(post_id)]
            if post_id <= int(asked.get("since_id", 0)) or len(found) > most:
                break
            if post_id < before and self._is_searchable(row, reach) and self._matches(row, query):
                found.append(row)
        page = found[: min(most, self.page_size)]
        meta = {"result_count": len(page)}
        if page:
            meta |= {"newest_id": page[0]["id"], "oldest_id": page[-1]["id"]}
        if len(page) < len(found):
            meta["next_token"] = f"token{len(self.requests)}"
            self._tokens[meta["next_token"]] = (bounds, int(page[-1]["id"]) if page else before)
        return Reply(200, self._page(page, asked) | {"meta": meta})

    def _is_searchable(self, row, reach):
        at = datetime.fromisoformat(row["created_at"])
        latest = self.histories.get(row["id"], [row["id"]])[-1] == row["id"]
        return latest and row["id"] not in self.protected and reach <= at and (not self.now or at <= self.now)

    def _matches(self, row, query):
        parent = self.rows.get(row.get("in_reply_to"), {})
        facts = {"*", f"from:{row['screen_name']}", f"to:{parent.get('screen_name')}"}
        facts.update(re.findall(r"@\w+", row["full_text"]))
        return not {fact.lower() for fact in facts}.isdisjoint(query.lower().strip("()").split(" or "))

    def _look_up(self, asked):
        ids = asked["ids"].split(",")
        if len(ids) > 100:
            return invalid("ids", "The number of values in the `ids` query parameter list is not between 1 and 100")
        found = [one for one in ids if one in self.rows and one not in self.protected]
        page = self._page([self.rows[one] for one in found], asked)
        for one in sorted(set(ids) - set(found)):
            kind = "not-authorized-for-resource" if one in self.protected else "resource-not-found"
            page.setdefault("errors", []).append(_problem(kind, "tweet", one))
        return Reply(200, page)

    def _page(self, rows, asked):
        if not rows:
            return {}
        self.served += [row["id"] for row in rows]
        fields = ["id", "text", "edit_history_tweet_ids", *asked.get("tweet.fields", "").split(",")]
        page = {"data": [self._post(row, fields) for row in rows]}
        if "author_id" in asked.get("expansions", "").split(","):
            authors = {row["user_id"]: row for row in reversed(rows)}
            users = [{"id": key, "name": row["name"], "username": row["screen_name"]} for key, row in authors.items()]
            page["includes"] = {"users": [user for user in users if user["username"] not in self.authorless]}
            if missing := [user["id"] for user in users if user["username"] in self.authorless]:
                page["errors"] = [_problem("resource-not-found", "user", one) for one in missing]
        return page

    def _post(self, row, fields):
        text, at = row["full_text"], datetime.fromisoformat(row["created_at"]).astimezone(UTC)
        links = [{"type": kind, "id": row[name]} for name, kind in _LINKS.items() if row.get(name, "null") != "null"]
        whole = {
            "id": row["id"],
            "text": text if len(text) <= 280 else text[:279] + "…",
            "note_tweet": {"text": text} if len(text) > 280 else None,
            "edit_history_tweet_ids": self.histories.get(row["id"], [row["id"]]),
            "created_at": f"{at:%Y-%m-%dT%H:%M:%S}.000Z",
            "author_id": row["user_id"],
            "referenced_tweets": links,
            "public_metrics": {"like_count": int(row.get("favorite_count", 0))},
        }
        return {name.replace("tweet", self.spelling): whole[name] for name in fields if whole.get(name)}


def _problem(kind, resource, value):
    detail = f"Could not find {resource} with ids: [{value}]."
    return {"value": value, "detail": detail, "resource_type": resource, "resource_id": value, "type": _PROBLEMS + kind}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        x, address = self.server.x, urlsplit(self.path)
        asked = dict(parse_qsl(address.query))
        x.requests.append((address.path, asked))
        fault = x.faults.get(len(x.requests))
        fault = fault() if callable(fault) else fault
        if fault is HANG_UP:
            return
        reply = fault if isinstance(fault, Reply) else x.answer(address.path, asked, self.headers["Authorization"])
        body = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        with suppress(OSError):
            self.send_response(reply.status)
            for name, value in {"Content-Length": str(len(body)), **reply.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if fault is HALF_A_PAGE else body)

    def log_message(self, *_):
        pass
