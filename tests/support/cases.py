"""Working on cases as a person would, without a command or a page."""

from freemind_dagster.desk.cases import actions, queue
from freemind_dagster.settings import load_settings
from freemind_dagster.storage.queries import cases
from tests.support.exports import tweet
from tests.support.labellers import OUTAGE, ScriptedLabeller

NOT_USEFUL = (False, "retour_client", "neutre", "autre", 0)
REDIRECT, HELP = "Bonjour, écrivez-nous en privé.", "Bonjour, redémarrez votre box."


def labeller():
    """A text with "hors sujet" is not useful, and one with "bravo" is praise. Any other is an outage."""
    marks = {"hors sujet": NOT_USEFUL, "bravo": (True, "retour_client", "positif", "autre", -4), "": OUTAGE}
    return ScriptedLabeller(lambda question: next(marks[mark] for mark in marks if mark in question.full_text))


def said(id, day, by="anne", text="@free le wifi rame", hour="10:00", **columns):
    """`day` is such as "03-04", in 2024."""
    return tweet(id, text, f"2024-{day} {hour}", by, **columns)


def reply(id, to, day, text, hour="12:00"):
    return said(id, day, "Freebox", text, hour, in_reply_to=to)


def load(home, *rows, **flags):
    return home.load(*([list(rows)] if rows else []), labeller=labeller(), **flags)


def desk(home, person="", **flags):
    return cases.desk(load_settings(home=home.root, **flags), person)


def listed(home, view="all", **narrowed):
    with desk(home) as opened:
        return opened.listed(view, **narrowed)


def shown(home, name):
    """A case, and the `seen` of that moment."""
    with desk(home) as opened:
        return queue.require(opened, str(name)), opened.seen


def case_of(home, name):
    return shown(home, name)[0]


def dossier(home, name):
    with desk(home) as opened:
        return queue.dossier(opened, queue.require(opened, str(name)))


def change(home, name, actor="Alice", **fields):
    case, seen = shown(home, name)
    assert actions.change(home.home.journal, [case], actor, seen, **fields) == ([case["case_id"]], [])


def groups(home):
    return sorted(case["tweet_ids"] for case in listed(home))
