"""Turning a recurring group into a new value of its label."""

import codecs
import json

from freemind_dagster.classifier.store import write_atomically
from freemind_dagster.desk.trends.groups import Group
from freemind_dagster.domain.declarations import as_name, named
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.progress import Say
from freemind_dagster.storage import labels_toml
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import given_labels
from freemind_dagster.storage.queries import labelled_tweets

_ENCODINGS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def add(home: Home, label: str, group: Group, title: str, means: str, say: Say, *, wait: bool = True) -> str:
    """Declare the value, give it the group's tweets to learn from, and return its name. The next run applies it.

    The tweets go in the journal, by their id: `forget` would not find their texts in `labels.toml`.
    """
    title, name = " ".join(title.split()), as_name(title)
    if not labels_toml.VALUE_NAME.fullmatch(name):
        raise InputError(f"{title!r} can't name a value. Use letters, digits and spaces, 60 at most.")
    fields = {"title": title.replace("_", " ").capitalize() if title == name else title}
    fields["means"] = " ".join(means.split()) or f"le tweet parle de : {', '.join(group.words)}"
    with home.lock(say, wait=wait):
        declaration = named(labels_toml.load(home.root), label)
        if name in declaration.today:
            raise InputError(f"{label} already has a value named {name}. Choose another name.")
        with home.warehouse.read() as db:
            known = set(labelled_tweets.ids(db))
        lines = (f"{key} = {json.dumps(text, ensure_ascii=False)}" for key, text in fields.items())
        _append(home, [f"[labels.{declaration.name}.values.{name}]", *lines])
        given_labels.keep_declared(home.journal, {one.id: {label: name} for one in group.tweets if one.id in known})
    return name


def _append(home: Home, lines: list[str]) -> None:
    """What the team wrote stays as it is, comments included. The whole is read once before it replaces the file."""
    file = (home.root / labels_toml.NAME).resolve()
    before = file.read_bytes() if file.exists() else b""
    added = "\n" * bool(before) + "\n".join(lines) + "\n"
    content = before + added.encode(_ENCODINGS.get(before[:2], "utf-8"), errors="replace")
    (home.scratch / labels_toml.NAME).write_bytes(content)
    try:
        labels_toml.load(home.scratch)
    except InputError:
        raise InputError(
            f"{file} can't take these lines at its end, so nothing was changed:\n{added.strip()}"
        ) from None
    write_atomically(file, content)
