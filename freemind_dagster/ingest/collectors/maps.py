"""One map for each collector, and the usual names of a column in any other table.

A path such as `user.name` is a column of that name, whatever its case and punctuation, or a member of a JSON cell. In
a list, a step is a rank or the `type` of an item. Of a column's paths, the first that has a value is taken.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from freemind_dagster.domain.tweet import EMBEDDED

_PARENT, _RETWEETED, _QUOTED = EMBEDDED.values()


@dataclass(frozen=True)
class Collector:
    name: str
    marks: tuple[str, ...] = ()
    """A file is this collector's if it has all the columns of one of these."""
    paths: Mapping[str, str] = field(default_factory=dict)
    escapes_breaks: bool = False
    """Whether its CSV writes a line break as the two characters `\\n`."""
    real_ids: bool = True


def _under(parents: str, paths: str) -> str:
    return " ".join(f"{parent}.{path}" for parent in parents.split() for path in paths.split())


def _embedded(keys: tuple[str, str], tweets: str, text: str, author: str) -> dict[str, str]:
    return {keys[0]: _under(tweets, text), keys[1]: _under(tweets, author)}


_V2_TEXT = "note_tweet.text note_post.text text"
_V2_PARENT, _V2_RETWEETED, _V2_QUOTED = (
    _under("referenced_tweets referenced_posts", kind) for kind in ("replied_to", "retweeted", "quoted")
)
_V1_TEXT = "extended_tweet.full_text full_text text"
_WEB_TEXT = "note_tweet.note_tweet_results.result.text legacy.full_text"
_WEB_AUTHOR = _under("core.user_results.result", "core.screen_name legacy.screen_name")
_WEB_RETWEETED, _WEB_QUOTED = (
    _under(f"metadata.{tweet}", "result result.tweet")
    for tweet in ("legacy.retweeted_status_result", "quoted_status_result")
)

EXPORTER = Collector(
    "twitter-web-exporter",
    ("id created_at full_text screen_name",),
    _embedded(_RETWEETED, _WEB_RETWEETED, _WEB_TEXT, _WEB_AUTHOR)
    | _embedded(_QUOTED, _WEB_QUOTED, _WEB_TEXT, _WEB_AUTHOR),
    escapes_breaks=True,
)
ARCHIVE = Collector(
    "X archive",
    (),
    {"id": "id_str id", "full_text": "full_text text", "in_reply_to": "in_reply_to_status_id_str"},
)
ANY_TABLE = Collector("any table", escapes_breaks=True, real_ids=False)

# In the order in which they are tried.
COLLECTORS = (
    EXPORTER,
    Collector(
        "snscrape",
        ("id date content renderedContent", "id date rawContent", "id date content _type"),
        {
            "created_at": "date",
            "full_text": "content rawContent renderedContent",
            "screen_name": "user.username",
            "name": "user.displayname",
            "user_id": "user.id",
            "in_reply_to": "inReplyToTweetId",
            "retweeted_status": "retweetedTweet.id",
            "quoted_status": "quotedTweet.id",
            "url": "url",
            **_embedded(_RETWEETED, "retweetedTweet", "content rawContent", "user.username"),
            **_embedded(_QUOTED, "quotedTweet", "content rawContent", "user.username"),
        },
    ),
    Collector(
        "Apify",
        ("id createdAt twitterUrl",),
        {
            "full_text": "text fullText",
            "screen_name": "author.userName",
            "name": "author.name",
            "user_id": "author.id",
            "in_reply_to": "inReplyToId",
            "retweeted_status": "retweet.id retweeted_tweet.id",
            "quoted_status": "quoteId quote.id quoted_tweet.id",
            "url": "url twitterUrl",
            **_embedded(_RETWEETED, "retweet retweeted_tweet", "text", "author.userName"),
            **_embedded(_QUOTED, "quote quoted_tweet", "text", "author.userName"),
        },
    ),
    Collector(
        "minet",
        ("id timestamp_utc text user_screen_name",),
        {
            "created_at": "timestamp_utc",
            "full_text": "text",
            "screen_name": "user_screen_name",
            "name": "user_name",
            "in_reply_to": "to_tweetid",
            "retweeted_status": "retweeted_id",
            "quoted_status": "quoted_id",
        },
    ),
    Collector(
        "twint",
        ("id created_at tweet username link",),
        {
            "full_text": "tweet",
            "screen_name": "username",
            "retweeted_status": "retweet_id",
            "quoted_status": "quote_url",
            "url": "link",
            _RETWEETED[0]: "user_rt",
        },
    ),
    Collector(
        "Customer Support on Twitter",
        ("tweet_id author_id inbound created_at text",),
        {
            "id": "tweet_id",
            "full_text": "text",
            "screen_name": "author_id",
            "user_id": "",
            "in_reply_to": "in_response_to_tweet_id",
        },
        real_ids=False,
    ),
    Collector(
        "X API v1.1",
        ("id_str created_at user", "id_str created_at user.screen_name"),
        {
            "id": "id_str id",
            "full_text": _V1_TEXT,
            "screen_name": "user.screen_name",
            "name": "user.name",
            "user_id": "user.id_str user.id",
            "in_reply_to": "in_reply_to_status_id_str in_reply_to_status_id",
            "retweeted_status": "retweeted_status.id_str",
            "quoted_status": "quoted_status_id_str quoted_status.id_str",
            **_embedded(_RETWEETED, "retweeted_status", _V1_TEXT, "user.screen_name"),
            **_embedded(_QUOTED, "quoted_status", _V1_TEXT, "user.screen_name"),
        },
    ),
    Collector(
        "X API v2",
        (
            *("id text edit_history_tweet_ids", "id text edit_history_post_ids", "id text author.username"),
            *("id text created_at author_id", "id text referenced_tweets", "id text referenced_posts"),
        ),
        {
            # An edit makes a new id: the first one of its history names the post.
            "id": "edit_history_tweet_ids.0 edit_history_post_ids.0 id",
            "full_text": _V2_TEXT,
            "screen_name": "author.username",
            "name": "author.name",
            "user_id": "author_id author.id",
            "in_reply_to": _under(_V2_PARENT, "edit_history_tweet_ids.0 edit_history_post_ids.0 id"),
            "retweeted_status": _under(_V2_RETWEETED, "edit_history_tweet_ids.0 edit_history_post_ids.0 id"),
            "quoted_status": _under(_V2_QUOTED, "edit_history_tweet_ids.0 edit_history_post_ids.0 id"),
            "favorite_count": "public_metrics.like_count",
            "retweet_count": "public_metrics.retweet_count public_metrics.repost_count",
            "reply_count": "public_metrics.reply_count",
            "quote_count": "public_metrics.quote_count",
            "bookmark_count": "public_metrics.bookmark_count",
            "views_count": "public_metrics.impression_count",
            **_embedded(_PARENT, _V2_PARENT, _V2_TEXT, "author.username"),
            **_embedded(_RETWEETED, _V2_RETWEETED, _V2_TEXT, "author.username"),
            **_embedded(_QUOTED, _V2_QUOTED, _V2_TEXT, "author.username"),
        },
        escapes_breaks=True,
    ),
)

# For a column that no map gives. The first group that the file has decides; two names of one group are a doubt.
USUAL_NAMES = {
    "id": ("id_str", "tweet_id status_id post_id id_tweet id_du_tweet", "id", "identifiant message_id"),
    "created_at": (
        "created_at",
        "date datetime timestamp created date_time tweet_created tweet_created_at tweet_date created_at_utc posted_at "
        "published published_at publication_date date_de_publication publie_le date_heure date_et_heure horodatage "
        "date_de_creation date_created date_du_tweet",
        "time",
    ),
    "full_text": (
        "full_text",
        "text texte tweet message content contenu tweet_text tweet_content texte_du_tweet texte_complet raw_content "
        "body verbatim",
    ),
    "screen_name": (
        "screen_name",
        "user_screen_name handle user_handle author_handle author_username author_screen_name",
        "username author auteur user utilisateur nom_d_utilisateur pseudo compte account",
    ),
    "name": ("name", "display_name author_name nom nom_affiche"),
    "user_id": ("user_id_str", "user_id", "author_id"),
    "in_reply_to": (
        "in_reply_to",
        "in_reply_to_status_id_str",
        "in_reply_to_status_id in_reply_to_id in_reply_to_tweet_id in_response_to_tweet_id reply_to_status_id "
        "parent_id en_reponse_a",
    ),
    "retweeted_status": ("retweeted_status", "retweeted_status_id retweeted_id retweet_id retweet_status_id"),
    "quoted_status": ("quoted_status", "quoted_status_id_str", "quoted_status_id quoted_id quote_id"),
    "url": ("url", "tweet_url status_url permalink", "link lien"),
    "favorite_count": ("favorite_count", "like_count likes_count likes"),
    "retweet_count": ("retweet_count", "retweets_count retweets"),
    "reply_count": ("reply_count", "replies_count replies"),
    "views_count": ("views_count", "view_count views"),
}
TIMES_OF_DAY = "heure time hour"
