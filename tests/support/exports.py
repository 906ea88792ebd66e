"""Invented exports."""

import csv
from datetime import datetime

from freemind_dagster.domain.tweet import MAIN_COLUMNS


def tweet(id, text="@free plus de connexion depuis ce matin", at="2024-03-04 10:00", by="client_a", **columns):
    """A row of an export. `at` is in UTC; `columns` are such as `in_reply_to=1`."""
    created_at = datetime.fromisoformat(at + "+00:00").isoformat(" ")
    return {"id": id, "created_at": created_at, "full_text": text, "screen_name": by, **columns}


def write_export(path, rows):
    columns = list(dict.fromkeys([*MAIN_COLUMNS, *(column for row in rows for column in row)]))
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, columns, quoting=csv.QUOTE_ALL)
        writer.writeheader()
        writer.writerows(rows)
    return path


def read_export(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


THREAD = [
    tweet(101, "@free plus d'internet depuis hier, la box clignote", "2024-03-04 09:00"),
    tweet(102, "@client_a Bonjour, écrivez-nous en privé.", "2024-03-05 09:00", "Freebox", in_reply_to=101),
    tweet(103, "@free comment changer d'offre ?", "2024-03-05 10:00", "client_b"),
    tweet(104, "Qui regarde le match ce soir ?", "2024-03-07 10:00", "client_c"),
]
