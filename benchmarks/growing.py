"""Larger exports made from a smaller one: the same days and threads, with other ids, customers, links and texts."""

import csv
import json
import random
import re
from datetime import datetime, timedelta
from itertools import count, islice
from pathlib import Path

from freemind_dagster.domain.tweet import handle_key
from freemind_dagster.settings import Settings
from tests.support.exports import read_export, tweet, write_export

_ACCOUNTS = Settings().accounts
_OFFICIAL = _ACCOUNTS.operator | _ACCOUNTS.incident
_IDS = ("id", "in_reply_to", "retweeted_status", "quoted_status")
_STATUS, _MENTION, _LINK = re.compile(r"(?<=/status/)\d+"), re.compile(r"(?<=@)\w+"), re.compile(r"(?<=t\.co/)\w+")
# Far less than a millisecond of an id's clock, so that an id still agrees with its date.
_ID_STEP = 4099


def copy_of(row: dict[str, str], number: int) -> dict[str, str]:
    """No two copies share an id, a customer or a text, so no cache answers for one because of another."""

    def other_id(text: str) -> str:
        return str(int(text) + number * _ID_STEP) if text.isdigit() else text

    def other_handle(handle: str) -> str:
        return handle if handle_key(handle) in _OFFICIAL else f"{handle}_{number}"

    text = _MENTION.sub(lambda found: other_handle(found[0]), row["full_text"])
    text = _LINK.sub(lambda found: f"{found[0]}{number}", text)
    ids = {column: other_id(row[column]) for column in _IDS if column in row}
    return {
        **row,
        **ids,
        "full_text": f"{text} n°{ids['id'][-12:]}",
        "screen_name": other_handle(row["screen_name"]),
        "url": _STATUS.sub(lambda found: other_id(found[0]), row.get("url", "")),
    }


def grown(export: Path, target: Path, tweets: int, *, customers_only: bool = False) -> Path:
    rows = read_export(export)
    if customers_only:
        rows = [row for row in rows if handle_key(row["screen_name"]) not in _OFFICIAL]
    with target.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(copy_of(rows[0], 1)))
        writer.writeheader()
        writer.writerows(islice((copy_of(row, number) for number in count(1) for row in rows), tweets))
    return target


def widened(export: Path, target: Path, tweets: int, width: int) -> Path:
    """With a `metadata` of this many bytes, as the exporter can write, which compresses to about half."""
    rows, chance = read_export(export), random.Random(0)
    with target.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list({**rows[0], "metadata": ""}))
        writer.writeheader()
        for row in rows[:tweets]:
            writer.writerow(row | {"metadata": json.dumps({"raw": chance.randbytes(width // 2).hex()})})
    return target


def new_day(export: Path, target: Path, tweets: int = 100, later: int = 1) -> Path:
    """A day this much `later` than the export's last, with the texts of its first rows."""
    rows = read_export(export)
    last = max(datetime.fromisoformat(row["created_at"].replace(" +", "+")) for row in rows)
    morning = (last + timedelta(days=later)).replace(hour=6, tzinfo=None)
    times = (morning + timedelta(hours=14 * number / tweets) for number in range(tweets))
    return write_export(
        target,
        [
            tweet(
                later * tweets + number,
                f"{row['full_text']} n°{later}.{number}",
                f"{at:%Y-%m-%d %H:%M}",
                f"nouveau_{number}",
            )
            for number, (row, at) in enumerate(zip(rows, times, strict=False), start=1)
        ],
    )


def one_thread(export: Path, target: Path, replies: int) -> Path:
    """One tweet by the operator and this many replies to it, within two days."""
    texts = [row["full_text"] for row in read_export(export)]
    start = datetime.fromisoformat("2024-03-04 08:00")
    rows = [tweet(1, "Découvrez notre nouvelle offre.", f"{start:%Y-%m-%d %H:%M}", "free")]
    for number in range(2, replies + 2):
        at = start + timedelta(days=2 * number / replies)
        text = f"{texts[number % len(texts)]} n°{number}"
        rows.append(tweet(number, text, f"{at:%Y-%m-%d %H:%M}", f"client_{number}", in_reply_to=1))
    return write_export(target, rows)
