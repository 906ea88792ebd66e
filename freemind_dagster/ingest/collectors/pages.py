"""The tweets in one JSON object, which may be a page of them, a wrapper around one, or a stream's notice."""

from typing import Any

from freemind_dagster.ingest.notes import Notes

_LISTS = ("data", "statuses", "tweets", "results", "items")
_ERRORS = {"errors", "title", "detail", "type", "status", "connection_issue"}
_NOTICES = _ERRORS | {
    *("meta", "includes", "data", "__twarc", "noResults", "account"),
    *("limit", "delete", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning"),
}


def tweets_in(value: dict[str, Any], notes: Notes, line: int) -> list[Any]:
    if len(value) == 1 and isinstance(value.get("tweet"), dict):
        return [value["tweet"]]
    if "id" in value or "text" in value or "full_text" in value:
        return [value]
    if isinstance(value.get("data"), dict):
        return _joined([value["data"]], value.get("includes"))
    for key in _LISTS:
        if isinstance(value.get(key), list):
            return _joined(value[key], value.get("includes"))
    if not value or not value.keys() <= _NOTICES:
        return [value]
    if value.keys() & _ERRORS:
        notes.add("Some lines hold an error from X and no tweet: they were skipped", line)
    return []


def _joined(tweets: list[Any], includes: Any) -> list[Any]:
    """Each tweet with its author and the tweets that it refers to, as `twarc2 flatten` would write it."""
    includes = includes if isinstance(includes, dict) else {}
    users = _by_id(includes.get("users"))
    others = _by_id(tweets) | _by_id(includes.get("tweets")) | _by_id(includes.get("posts"))

    def signed(tweet: dict[str, Any]) -> dict[str, Any]:
        author = users.get(str(tweet.get("author_id")))
        return tweet | {"author": author} if author else tweet

    def whole(tweet: dict[str, Any]) -> dict[str, Any]:
        links = {
            key: [signed(others.get(str(link.get("id")), {})) | link for link in _objects(tweet[key])]
            for key in ("referenced_tweets", "referenced_posts")
            if key in tweet
        }
        return signed(tweet) | links if links else signed(tweet)

    return [whole(tweet) if isinstance(tweet, dict) else tweet for tweet in tweets]


def _objects(items: Any) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _by_id(items: Any) -> dict[str, dict[str, Any]]:
    return {str(item["id"]): item for item in _objects(items) if "id" in item}
