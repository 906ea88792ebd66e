"""What the experts may cite: the guide, the team's documents, reviewed tweets and the author's earlier tweets."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, count, islice
from pathlib import Path

from freemind_dagster.agents.prompting.prompts import EARLIER, load_prompts
from freemind_dagster.debate.entries import Source
from freemind_dagster.domain import french
from freemind_dagster.domain.brand import FREE, Brand
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.flags import fold
from freemind_dagster.domain.labels import GRAVITY, LABELS, NOT_USEFUL_FORM
from freemind_dagster.domain.text import decode
from freemind_dagster.ingest.tables.text import read_text
from freemind_dagster.rules.dossier import Dossier
from freemind_dagster.rules.findings import in_words
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import reviews
from freemind_dagster.storage.queries import current_tables, debate_tweets

FOLDER = "knowledge"
MOST_PER_SOURCE = 3

_SUFFIXES = (".md", ".txt")
_PASSAGE_CHARS = 500
_TWEET_CHARS = 400
_PADDING = 5
_LARGEST_FILE = 5_000_000
_NOISE = re.compile(r"https?://\S+|@\w+")
_COMMON = """les des une est pas que qui pour dans sur par avec vous nous mon mes son ses votre vos ont sont mais plus
             tout tous cette ces aux fait depuis bonjour free"""
_STOP_WORDS = frozenset(_COMMON.split())
_CONTEXT = {
    "ctx_before": ("parent", "Message parent"),
    "ctx_after": ("reponses", "Réponses"),
    "ctx_refs": ("cites", "Tweets cités"),
}


@dataclass(frozen=True)
class Evidence:
    sources: list[Source]
    """The tweet itself comes first."""
    tweets: list[str]
    unread_files: list[str]


def gather(home: Home, dossier: Dossier, brand: Brand = FREE) -> Evidence:
    row = dossier.row
    tweet_id, text = row["id"], row["full_text"]
    decided = {review["id"]: review for review in reviews.since(home.journal, 0)}
    with current_tables.read(home) as db:
        known = debate_tweets.texts(db, [other for other, review in decided.items() if review["utile"] is not None])
        history = debate_tweets.earlier_tweets(db, tweet_id, MOST_PER_SOURCE)
        context = debate_tweets.context_ids(db, tweet_id)
    # The tweet's own review, or a copy's, would hand the experts the answer.
    others = [other for other in known if known[other] != text]
    similar = [others[at] for at in _nearest(text, [known[other] for other in others])]
    passages, unread = _documents(home.root / FOLDER)
    relevant = [passages[at] for at in _nearest(f"{text} {row['ctx_before'] or ''}", [p for _, p in passages])]

    sources = [Source(ref="tweet", kind="tweet", title="Tweet cible", text=text)]
    for column, (ref, title) in _CONTEXT.items():
        if row[column]:
            sources.append(Source(ref=ref, kind="tweet", title=title, text=row[column]))
    sources += _guide(brand)
    for number, (file, passage) in enumerate(relevant, start=1):
        sources.append(Source(ref=f"D{number}", kind="document", title=file, text=passage))
    for number, other in enumerate(similar, start=1):
        labels = in_words({label: decided[other][label] for label in LABELS})
        shown = f"{known[other][:_TWEET_CHARS]}\nDécision : {labels}"
        sources.append(Source(ref=f"R{number}", kind="reviewed", title=f"Tweet relu {other}", text=shown))
    for number, earlier in enumerate(history, start=1):
        title = f"Même auteur, le {french.day(earlier['day'])}"
        sources.append(Source(ref=f"H{number}", kind="history", title=title, text=earlier["full_text"][:_TWEET_CHARS]))
    return Evidence(sources, sorted({tweet_id, *context, *similar, *(earlier["id"] for earlier in history)}), unread)


def _guide(brand: Brand) -> Iterator[Source]:
    """The definitions that name each value as the tables do, whole: every debate is about all five labels."""
    blocks = load_prompts(EARLIER, brand).blocks
    ranges = " ; ".join(f"{name} {base} ({low} à {high})" for name, (base, low, high) in GRAVITY.items())
    extra = {
        "utile": [f"Quand utile vaut false : {in_words(NOT_USEFUL_FORM)}."],
        "score_gravite": [f"Base et plage de chaque sentiment : {ranges}."],
    }
    for number, label in enumerate(LABELS, start=1):
        text = "\n".join([blocks[label], *extra.get(label, [])])
        yield Source(ref=f"G{number}", kind="guide", title=f"Guide d'étiquetage : {label}", text=text)


def _documents(folder: Path) -> tuple[list[tuple[str, str]], list[str]]:
    """Each passage with its file's name, and the files that were not read."""
    passages, unread = [], []
    for file in sorted(folder.rglob("*")):
        relative = file.relative_to(folder)
        if file.is_dir() or any(part.startswith(".") for part in relative.parts):
            continue
        name = str(relative).encode(errors="replace").decode()
        if (text := _text_of(file)) is None:
            unread.append(name)
        else:
            passages += [(name, passage) for passage in _passages(text)]
    return passages, unread


def _text_of(file: Path) -> str | None:
    try:
        if file.suffix.lower() not in _SUFFIXES or not file.is_file() or file.stat().st_size > _LARGEST_FILE:
            return None
        return read_text(file)
    except (OSError, InputError):
        return None


def _passages(text: str) -> Iterator[str]:
    """Paragraphs, each under its heading, and cut where they are long."""
    heading = ""
    for paragraph in re.split(r"\n\s*\n|\n(?=#)", text):
        body = paragraph.strip()
        if body.startswith("#"):
            title, _, body = body.partition("\n")
            heading = f"{title.strip('# ').strip()[:100]} : "
        for piece in textwrap.wrap(" ".join(body.split()), _PASSAGE_CHARS):
            yield heading + piece


def _nearest(query: str, texts: Sequence[str]) -> list[int]:
    """The places of the few texts that share the most rare words with the query. One that shares none is left out."""
    # Imported here, as listing or validating debates needs no SciPy.
    from scipy import sparse

    from freemind_dagster.agents.retriever import Retriever

    # Words, and not the built-in labeller's features, of which any two texts share some.
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    rows = [[numbers[word] for word in sorted(_words(text))] for text in (query, *texts)]
    columns = list(chain.from_iterable(rows))
    words = sparse.csr_array(([1] * len(columns), columns, [0, *accumulate(map(len, rows))]), (len(rows), len(numbers)))
    return list(islice(Retriever(words[1:], _PADDING).nearest(words[:1].indices), MOST_PER_SOURCE))


def _words(text: str) -> set[str]:
    """Cut short, so that `facture`, `factures` and `facturation` meet."""
    words = re.findall(r"\w{3,}|\d\w", fold(_NOISE.sub(" ", decode(text))))
    return {word.removesuffix("s")[:6] for word in words if word not in _STOP_WORDS}
