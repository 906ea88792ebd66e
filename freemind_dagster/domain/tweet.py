"""A tweet as an export gives it, and the accounts whose tweets are treated apart."""

from dataclasses import dataclass
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import AwareDatetime, BaseModel, Field

from freemind_dagster.domain.brand import FREE, Brand

DAY_ZONE = ZoneInfo("Europe/Paris")

DateOrder = Literal["auto", "day-first", "month-first"]


class Tweet(BaseModel):
    """One clean row of an export, with the exporter's columns in the exporter's order."""

    id: str = Field(description="The tweet's id: text, never a number.")
    created_at: AwareDatetime = Field(description="When it was posted.")
    full_text: str = Field(description="The text, exactly as in the file.")
    media: str | None = Field(None, description="Attached pictures and videos, as the export's JSON text.")
    screen_name: str = Field("", description="The author's handle. NULL in the tables when the file doesn't give it.")
    name: str | None = Field(None, description="The author's display name.")
    profile_image_url: str | None = Field(None, description="The author's picture.")
    user_id: str | None = Field(None, description="The author's id.")
    in_reply_to: str | None = Field(None, description="The id of the tweet that it answers.")
    retweeted_status: str | None = Field(None, description="The id of the tweet that it retweets.")
    quoted_status: str | None = Field(None, description="The id of the tweet that it quotes.")
    media_tags: str | None = Field(None, description="People tagged in the media, as the export's JSON text.")
    favorite_count: int | None = Field(None, description="Likes.")
    retweet_count: int | None = Field(None, description="Retweets.")
    bookmark_count: int | None = Field(None, description="Bookmarks.")
    quote_count: int | None = Field(None, description="Quotes.")
    reply_count: int | None = Field(None, description="Replies, as counted by the platform.")
    views_count: int | None = Field(None, description="Views.")
    favorited: bool | None = Field(None, description="Whether the exporting account liked it.")
    retweeted: bool | None = Field(None, description="Whether the exporting account retweeted it.")
    bookmarked: bool | None = Field(None, description="Whether the exporting account bookmarked it.")
    url: str | None = Field(None, description="The tweet's address.")
    metadata: str | None = Field(None, description="The exporter's raw record, as JSON text.")
    extra: dict[str, str | None] | None = Field(
        None,
        description="The file's other columns, by their header; and texts that its reader found, under `freemind:`.",
    )


REQUIRED_COLUMNS = ("id", "created_at", "full_text", "screen_name")
MAIN_COLUMNS = (*REQUIRED_COLUMNS, "name", "user_id", "in_reply_to", "retweeted_status", "quoted_status", "url")

# Keys of `Tweet.extra`: the text with its damage repaired, and for each link the text and the author of the other
# tweet, where the file embeds it.
FOUND = "freemind:"
REPAIRED = "freemind:text"
EMBEDDED = {
    "in_reply_to": ("freemind:parent_text", "freemind:parent_author"),
    "retweeted_status": ("freemind:retweeted_text", "freemind:retweeted_author"),
    "quoted_status": ("freemind:quoted_text", "freemind:quoted_author"),
}


class RejectedRow(BaseModel):
    """A row of an export that could not be read."""

    line: int = Field(description="Where the row starts in the file, counted from 1.")
    reason: str = Field(description="Why it was rejected.")
    content: str = Field(description="The start of the row, to help find it.")


class LongRejectedRow(RejectedRow):
    """Its whole text stays in the sources, so that `forget` can tell whom it names."""

    full_text: str


def byline(handle: str | None, unknown: str = "auteur inconnu") -> str:
    return f"@{handle}" if handle else unknown


def handle_key(handle: str) -> str:
    """Handles compare without case, and people write them with or without `@`."""
    return handle.strip().lstrip("@").lower()


@dataclass(frozen=True)
class Accounts:
    """The operator's own accounts and those that announce incidents, as `handle_key` gives them."""

    operator: frozenset[str]
    incident: frozenset[str]
    brand: Brand = FREE
    """Whose they are."""
