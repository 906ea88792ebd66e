"""Every table of the warehouse, declared once."""

from dataclasses import replace
from typing import Any, get_args, get_origin

from pydantic import AwareDatetime, BaseModel

from freemind_dagster.domain import cases
from freemind_dagster.domain.declarations import SHIPPED
from freemind_dagster.domain.flags import FLAGS
from freemind_dagster.domain.flow import LABEL_STEP
from freemind_dagster.domain.labels import AGENT, LABELS, VALUES, Label, Labels, LabelSource
from freemind_dagster.domain.run_record import RunRecord
from freemind_dagster.domain.trace import Status
from freemind_dagster.domain.tweet import RejectedRow, Tweet
from freemind_dagster.storage.warehouse.schema import Column, Table

TIMESTAMP = "TIMESTAMP WITH TIME ZONE"
_SQL_TYPES: dict[Any, str] = {
    str: "VARCHAR",
    int: "BIGINT",
    float: "DOUBLE",
    bool: "BOOLEAN",
    dict: "JSON",
    AwareDatetime: TIMESTAMP,
}


def columns_of(model: type[BaseModel]) -> tuple[Column, ...]:
    columns = []
    for name, field in model.model_fields.items():
        kind = next(iter(get_args(field.annotation)), field.annotation)
        sql_type = _SQL_TYPES[get_origin(kind) or kind]
        columns.append(Column(name, sql_type, field.description or "", required=field.is_required()))
    return tuple(columns)


def _label(label: Label) -> Column:
    description = Labels.model_fields[label].description or ""
    sql_type = {"utile": "BOOLEAN", "score_gravite": "INTEGER"}.get(label, "VARCHAR")
    return Column(label, sql_type, description, values=None if label == "utile" else VALUES[label])


def declared_columns(label: str, description: str) -> tuple[Column, Column]:
    """A declared label's two columns of `tweets_enriched`."""
    sure = f"The probability of `{label}`; 1 for a person's choice or a tweet that is not useful; NULL when unknown."
    return Column(label, "VARCHAR", description), Column(f"{label}_confidence", "DOUBLE", sure, between=(0, 1))


# No white space but inner spaces, spelt out: given \S, pandas matches in Python, row by row.
ID = replace(columns_of(Tweet)[0], pattern=r"^[^\t\n\f\r ][^\t\n\f\r]*$")
DAY = Column("day", "DATE", "The day of `created_at` in Europe/Paris: the partition.", required=True)
TWEET_COLUMNS = (ID, *columns_of(Tweet)[1:])
_IMPORT_ID = Column("import_id", "INTEGER", "The import that brought it.", required=True)
_ORIGIN = (_IMPORT_ID, Column("position", "BIGINT", "Its rank among the file's rows, from 1.", required=True))
_CONTEXT = (
    Column("ctx_before", "VARCHAR", "The parent's text."),
    Column("ctx_after", "VARCHAR", "The direct replies' texts, by time then id, joined by a line break."),
    Column("ctx_refs", "VARCHAR", "The texts of the tweets that it retweets, quotes or links to."),
)
_VERDICT = (
    *map(_label, LABELS),
    Column("checker_status", "VARCHAR", "The checker's worst flag.", required=True, values=get_args(Status)),
    Column("a2a_trace", "JSON", "The agents' answers, the rules fired, corrections and proposals.", required=True),
)
_SOURCE = Column("label_source", "VARCHAR", "Who decided.", required=True, values=get_args(LabelSource))
_PROVENANCE = (
    Column("llm_model", "VARCHAR", "The model that answered, built-in or LLM. NULL for a rule."),
    Column("prompt_version", "VARCHAR", "The prompts' version. NULL when there was no prompt."),
    Column("run_id", "VARCHAR", "The run that labelled it; see `runs`.", True, pattern=r"^\d{8}-\d{4}-[0-9a-f]{7}$"),
)

RAW = Table(
    "raw_tweets",
    "Every readable row of every imported file, duplicates included.",
    (*TWEET_COLUMNS, DAY, *_ORIGIN, Column("is_duplicate", "BOOLEAN", "An earlier row has this id.", required=True)),
    key=("import_id", "position"),
)
STAGED = replace(RAW, name="staged_tweets", description="Rows that wait for `raw_tweets`.", published=False)
DEDUPED = Table(
    "deduped_tweets",
    "One row per id: its first occurrence, in import order, then file order.",
    (*TWEET_COLUMNS, DAY, *_ORIGIN),
)
CONTEXT = Table(
    "tweet_context",
    "Each tweet's parent, replies and references, from any day.",
    (
        ID,
        DAY,
        *_CONTEXT,
        Column("parent_author", "VARCHAR", "The parent's author."),
        Column("retweeted_author", "VARCHAR", "The retweeted tweet's author."),
        Column("ref_authors", "VARCHAR[]", "Each reference's author."),
        Column("ref_texts", "VARCHAR[]", "Each reference's text, cut like a context field."),
        Column("context_hash", "VARCHAR", "Changes when the text or its context does.", required=True),
    ),
)
LABEL_TABLES: dict[Label, Table] = {
    label: Table(
        LABEL_STEP[label],
        f"Agent {AGENT[label]}'s answer for `{label}`, before the checker.",
        (
            ID,
            DAY,
            _label(label),
            Column("confidence", "DOUBLE", "The chance that it would be left as it is, or NULL.", between=(0, 1)),
            Column("probabilities", "JSON", "The probability of each likely value."),
            Column("error", "VARCHAR", "Why the answer is invalid."),
            Column("raw_answer", "VARCHAR", "The invalid answer, as the model gave it."),
            replace(_SOURCE, values=("model", "rule")),
            Column("labeller", "VARCHAR", "Back end, model and prompts. NULL for a rule."),
            Column("input_hash", "VARCHAR", "A hash of what the agent was shown. NULL for a rule."),
            *_PROVENANCE,
        ),
    )
    for label in LABELS
}
CHECKED = Table(
    "checked_labels",
    "The five labels as the checker (agent A6) left them, with its status and trace.",
    (ID, DAY, *_VERDICT, Column("rules_fired", "VARCHAR[]", "The rules that fired, in order.", required=True)),
)
ENRICHED = Table(
    "tweets_enriched",
    "One row per tweet: the export's columns, its context and its final labels.",
    (
        *TWEET_COLUMNS,
        DAY,
        *_CONTEXT,
        *_VERDICT,
        Column(
            "confidence",
            "DOUBLE",
            "The lowest of A1 to A4's (A1 and A3's if not useful); 1 for a rule or a person; NULL when unknown.",
            between=(0, 1),
        ),
        _SOURCE,
        *_PROVENANCE,
        Column("author_kind", "VARCHAR", "Who wrote it.", True, values=("customer", "operator", "incident")),
        Column("first_reply_at", TIMESTAMP, "The earliest direct reply by an operator account in the export."),
        Column(
            "reply_kind",
            "VARCHAR",
            "`redirect` when the operator's direct replies only send the author to another channel, else `help`.",
            values=("help", "redirect"),
        ),
        Column("flags", "VARCHAR[]", f"What a person should look at in a customer's tweet: {', '.join(FLAGS)}."),
        Column("flag_words", "JSON", "For each flag, the words that raised it."),
        *(column for label in SHIPPED for column in declared_columns(label, "A declared label.")),
    ),
)
DAILY_STATS = Table(
    "daily_stats",
    "One row per day: volume, authors, kinds of tweet and engagement (likes + retweets + replies + quotes).",
    (
        DAY,
        Column("tweets", "BIGINT", "Distinct tweets, the operator's included.", required=True),
        Column("authors", "BIGINT", "Distinct authors.", required=True),
        *(Column(kind, "BIGINT", f"How many are {kind}.", required=True) for kind in ("replies", "retweets", "quotes")),
        *(
            Column(f"{kind}_share", "DOUBLE", f"The share that is a {kind}.", required=True, between=(0, 1))
            for kind in ("reply", "retweet", "quote")
        ),
        Column("engagement_q1", "DOUBLE", "First quartile of engagement; NULL when the export has no counts."),
        Column("engagement_median", "DOUBLE", "Median engagement."),
        Column("engagement_q3", "DOUBLE", "Third quartile of engagement."),
        Column("top_authors", "STRUCT(screen_name VARCHAR, tweets BIGINT)[]", "The five busiest authors."),
    ),
    key=("day",),
)
INCIDENTS = Table(
    "incidents",
    "One row per incident: a burst of customers' tweets, a local outage, or a notice of one.",
    (
        Column(
            "incident_id", "VARCHAR", "Its first hour, or its burst's: `2024-07-19T19`, then `…T19-2`.", required=True
        ),
        replace(DAY, description="The day on which it started."),
        Column("started_at", TIMESTAMP, "The quarter of an hour in which it began.", required=True),
        Column("ended_at", TIMESTAMP, "The end of its last hour.", required=True),
        Column("kind", "VARCHAR", "What it looks like.", True, values=("outage", "advert", "viral", "other")),
        Column("authors", "BIGINT", "Distinct customers.", required=True),
        Column("tweets", "BIGINT", "Their tweets.", required=True),
        Column("peak_at", TIMESTAMP, "The start of its busiest hour.", required=True),
        Column("peak_authors", "BIGINT", "Distinct customers in that hour.", required=True),
        Column("expected_authors", "DOUBLE", "How many that hour has on an ordinary day.", required=True),
        Column("panne_share", "DOUBLE", "The share of its tweets of type `panne`.", required=True, between=(0, 1)),
        Column("terms", "VARCHAR[]", "The words that set it apart from the tweets before it.", required=True),
        Column("places", "VARCHAR[]", "The places named, by the most customers first.", required=True),
        Column("parent_id", "VARCHAR", "The tweet that the most customers (two or more) answer, quote or retweet."),
        Column("parent_share", "DOUBLE", "The share of its customers who do.", between=(0, 1)),
        Column("parent_text", "VARCHAR", "That tweet's text, if the export has it."),
        Column("examples", "STRUCT(id VARCHAR, full_text VARCHAR)[]", "Up to three typical tweets.", required=True),
        Column("notice_id", "VARCHAR", "An official announcement of a fault, from 6 hours before to 12 after."),
        Column("notice_text", "VARCHAR", "That announcement's text."),
        Column("title", "VARCHAR", "What happened, in a French sentence that names nobody."),
        Column("topics", "VARCHAR[]", "The subjects of `data/vocabulary.toml` that many of its customers mention."),
        Column("found_by", "VARCHAR", "What revealed it.", values=("burst", "place", "notice", "tracker")),
        Column("place_authors", "BIGINT[]", "How many customers name each of `places`."),
        Column("tweet_ids", "VARCHAR[]", "Its customers' tweets, oldest first. A tweet is in one incident at most."),
        Column("leads_hash", "VARCHAR", "Changes with the bursts, local reports and notices around it."),
    ),
    key=("incident_id",),
)
SIGNS = Table(
    "incident_signs",
    "The tweets that name a place or announce a fault, so that `incidents` reads each text once.",
    (
        ID,
        DAY,
        Column("created_at", TIMESTAMP, "When it was posted.", required=True),
        Column("author", "VARCHAR", "Its author's handle, in lower case.", required=True),
        Column("sign", "VARCHAR", "What it is.", True, values=("report", "mention", "notice", "update", "tracker")),
        Column("places", "VARCHAR[]", "The places that it names.", required=True),
    ),
    published=False,
)
_CASE_ID = Column("case_id", "VARCHAR", "The case's name, which stays once a person has acted on it.", required=True)
_CUSTOMER = (
    Column("screen_name", "VARCHAR", "The customer's handle."),
    Column("customer", "VARCHAR", "The same in lower case, or `?` and the tweet's id if it has no author.", True),
)
_HARM = (
    Column("signs", "VARCHAR[]", f"Its signs of harm: {', '.join((*cases.SIGNS, cases.PRESS))}.", required=True),
    Column("duration_days", "INTEGER", "The longest that the customer says the trouble has lasted."),
    Column("amount_eur", "DOUBLE", "The largest sum that the customer says is at stake."),
    Column("place", "VARCHAR", "The town, department or region that the customer last named."),
    Column("first_reply_at", TIMESTAMP, "The operator's earliest reply."),
)
_REPLY_KIND = Column("reply_kind", "VARCHAR", "As in `tweets_enriched`.", values=("help", "redirect"))
CASES = Table(
    "cases",
    "One row per case: a customer's useful tweets across threads and days, with people's actions as of the last run.",
    (
        _CASE_ID,
        replace(DAY, description="The day of its first tweet."),
        *_CUSTOMER,
        Column("status", "VARCHAR", "The queue holds the first two.", True, values=(*cases.STATUSES, cases.LAPSED)),
        Column("owner", "VARCHAR", "Who has taken it."),
        Column("priority", "INTEGER", "`harm`, and points for the wait. The highest comes first.", required=True),
        Column("harm", "INTEGER", "The points of its signs, duration, amount and repeated contact.", required=True),
        Column("reason", "VARCHAR", "The priority in French words, weightiest first.", required=True),
        Column("urgency", "VARCHAR", "From `harm`. It sets the deadline.", True, values=tuple(cases.URGENCIES)),
        Column("due_at", TIMESTAMP, "The deadline. A case is late if it is still `ouvert` after it.", required=True),
        Column("tweet_ids", "VARCHAR[]", "The customer's tweets, oldest first.", required=True),
        Column("opened_at", TIMESTAMP, "When the first was posted.", required=True),
        Column("last_tweet_at", TIMESTAMP, "When the last was.", required=True),
        Column("waiting_since", TIMESTAMP, "The first that nobody has attended to, or else the last.", required=True),
        Column("contact_days", "INTEGER", "On how many days the customer wrote.", required=True),
        *_HARM,
        replace(_REPLY_KIND, description="The best reply since the customer's last tweet."),
        Column("acted_at", TIMESTAMP, "When a person last acted on it."),
    ),
    key=("case_id",),
)
CASE_TWEETS = Table(
    "case_tweets",
    "Each tweet that is in a case, with what it says of harm.",
    (ID, DAY, Column("created_at", TIMESTAMP, "When it was posted.", required=True), *_CUSTOMER, *_HARM, _REPLY_KIND),
)
CASE_ACTIONS = Table(
    "case_actions",
    "What people did to cases: a row for each action and each tweet that the case then had.",
    (
        Column("event_id", "BIGINT", "Its number in the journal.", required=True),
        ID,
        replace(_CASE_ID, description="The case in which it left the tweet."),
        Column("acted_at", TIMESTAMP, "When. The rows of one action share it.", required=True),
        Column("actor", "VARCHAR", "Who acted.", required=True),
        Column("move", "VARCHAR", "What they did.", required=True, values=get_args(cases.Move)),
        Column("status", "VARCHAR", "The state that they set, if any.", values=cases.STATUSES),
        Column("owner", "VARCHAR", "The owner that they set, if any. Empty for nobody."),
        Column("note", "VARCHAR", "Their note."),
        replace(_REPLY_KIND, description="The reply that the case then had."),
    ),
    key=("event_id",),
)
BRIEFS = Table(
    "daily_briefs",
    "One row per day: its brief, with people's decisions as of the last run.",
    (
        DAY,
        Column("status", "VARCHAR", "A draft until a person decides.", True, values=("draft", "approved", "rejected")),
        Column("theme", "VARCHAR", "The day in a word or two.", required=True),
        Column("subject", "VARCHAR", "The day in a sentence.", required=True),
        Column("confidence", "VARCHAR", "How far to trust it.", True, values=("élevée", "moyenne", "faible")),
        Column("dropped", "BIGINT", "How many items failed validation.", required=True),
        Column("brief", "JSON", "The whole brief, as `freemind brief DAY --out FILE.json` writes it.", required=True),
        Column("surroundings_hash", "VARCHAR", "Changes with what it takes from other days.", required=True),
    ),
    key=("day",),
)
IMPORTS = Table(
    "imports",
    "One row per imported file.",
    (
        replace(_IMPORT_ID, description="Its rank in import order."),
        Column("file", "VARCHAR", "The file's name.", required=True),
        Column("sha256", "VARCHAR", "The file's hash, which names its copy in `state/sources/`.", required=True),
        Column("imported_at", TIMESTAMP, "When it was imported.", required=True),
        Column("columns", "VARCHAR[]", "The file's columns, in its order.", required=True),
        Column("tweets", "BIGINT", "Readable rows.", required=True),
        Column("duplicates", "BIGINT", "Those whose id was already known.", required=True),
        Column("rejected", "BIGINT", "Unreadable rows.", required=True),
    ),
    key=("import_id",),
)
REJECTED = Table(
    "rejected_rows",
    "The rows that could not be read.",
    (_IMPORT_ID, Column("file", "VARCHAR", "The file's name.", required=True), *columns_of(RejectedRow)),
    key=(),
)
REVIEWS = Table(
    "reviews",
    "Every decision by a person, in order. A tweet's last one stands; one with no labels takes the others back.",
    (
        Column("review_id", "BIGINT", "The decision's rank.", required=True),
        ID,
        Column("decided_at", TIMESTAMP, "When it was made.", required=True),
        Column("reviewer", "VARCHAR", "Who made it.", required=True),
        replace(_SOURCE, values=("human", "debate")),
        *map(_label, LABELS),
        Column("note", "VARCHAR", "The reviewer's note."),
        Column("declared", "JSON", "The values chosen for declared labels, under the names that they had then."),
    ),
    key=("review_id",),
)
RUNS = Table("runs", "One row per run of the pipeline.", columns_of(RunRecord), key=("dagster_run_id",))
PENDING = Table(
    "pending_steps",
    "The steps that each changed day still needs.",
    (DAY, Column("step", "VARCHAR", "The asset's name.", required=True)),
    key=("day", "step"),
    published=False,
)
META = Table(
    "freemind_meta",
    "The file's format version, and the settings that shaped its tables.",
    (Column("name", "VARCHAR", "What is recorded.", required=True), Column("value", "VARCHAR", "Its value.")),
    key=("name",),
)

TABLES: dict[str, Table] = {
    table.name: table
    for table in (
        *(ENRICHED, INCIDENTS, BRIEFS, DAILY_STATS, RAW, DEDUPED, CONTEXT, *LABEL_TABLES.values(), CHECKED),
        *(CASES, CASE_TWEETS, CASE_ACTIONS),
        *(REVIEWS, IMPORTS, REJECTED, RUNS, META, STAGED, PENDING, SIGNS),
    )
}
