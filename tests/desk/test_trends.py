import json
import random
from datetime import date, timedelta
from itertools import product

import numpy as np
import pytest

from freemind_dagster.desk.trends import groups
from freemind_dagster.desk.trends.rising import Count, judge
from freemind_dagster.storage import labels_toml
from tests.support.browser import open_view, shown
from tests.support.exports import tweet

START, LAST_WEEK = date(2024, 1, 1), "2024-02-19"
ORDINARY = ["plus d'internet depuis ce matin", "la fibre est coupée", "panne de box ce soir", "aucune connexion"]
DEBIT = "vous m'avez prélevé deux fois ce mois-ci, ma facture est fausse"
SQUIRRELS = "écureuil noisettes grenier"


def weeks_of(*counts, days=7):
    return [Count(count, days) for count in counts]


@pytest.mark.parametrize(
    ("now", "before", "rising"),
    [
        (Count(40, 7), weeks_of(10, 12, 9, 11), True),
        (Count(14, 7), weeks_of(10, 12, 9, 11), False),
        (Count(14, 1), weeks_of(10, 12, 9, 11), True),
        (Count(70, 7), weeks_of(10, 12, 9, 11, days=1), False),
        (Count(40, 7), weeks_of(10, 12), False),
        (Count(4, 7), weeks_of(*[0] * 8), False),
        (Count(6, 7), weeks_of(*[0] * 8), True),
        (Count(45, 7), weeks_of(10, 12, 400, 9, 11), True),
        (Count(60, 7), weeks_of(5, 50, 10, 45, 8, 55), False),
        (Count(0, 0), weeks_of(10, 12, 9), False),
    ],
)
def test_a_rise_is_judged_by_the_rate_and_its_usual_spread(now, before, rising):
    assert judge(now, before, values=17).rising is rising


def test_chance_seldom_raises_an_alarm_and_a_tripling_mostly_does():
    draw = np.random.default_rng(1)

    def rises(rate, factor=1):
        *before, now = weeks_of(*draw.poisson(rate * np.append(np.ones(8), factor) * draw.gamma(25, 1 / 25, 9)))
        return judge(now, before, 17).rising

    assert sum(any(rises(rate) for rate in np.geomspace(0.5, 100, 17)) for _ in range(200)) <= 10
    assert sum(rises(20, 3) for _ in range(200)) >= 140


def timeline():
    """Eight weeks, of which the fifth is missing. In the last, twelve customers and one insistent one are debited."""
    days = [START + timedelta(n) for n in range(56) if not 28 <= n < 35]
    posts = [(day, text, None) for day in days for text in ORDINARY]
    posts += [(days[-1 - n % 7], DEBIT, None) for n in range(12)]
    posts += [(days[-1], "le technicien n'est pas venu au rendez-vous", "insistant")] * 12
    posts += [(days[n * 5], f"mon forfait, {SQUIRRELS} <b>{n}</b>", None) for n in range(8)]
    return [tweet(n + 1, f"@free {text}", f"{day} 10:00", by or f"c{n}") for n, (day, text, by) in enumerate(posts)]


@pytest.fixture
def weeks_home(_filled, home):
    return _filled("weeks", timeline(), home)


def test_the_command_counts_by_week_leaves_gaps_out_and_shows_what_rises(weeks_home):
    found = json.loads(weeks_home.cli("trends", "motif", "--json").out)
    counted = weeks_home.rows(
        "SELECT strftime(date_trunc('week', day), '%Y-%m-%d') w, motif, count(*) n FROM tweets_enriched "
        "WHERE utile GROUP BY ALL"
    )
    assert {(one["week"], one["value"], one["tweets"]) for one in found if one["tweets"]} == {
        tuple(row.values()) for row in counted
    }
    assert "2024-01-29" not in {one["week"] for one in found}
    [rise] = [one for one in found if one["rising"]]
    assert (rise["week"], rise["value"], rise["customers"]) == (LAST_WEEK, "prelevement", 12)
    assert [one["text"] for one in rise["examples"]] == [f"@free {DEBIT}"] * 3
    assert f"Rising in the week of {LAST_WEEK}: prelevement, 12 customers" in weeks_home.cli("trends", "motif").out
    assert "facturation, 12 customers" in weeks_home.cli("trends", "type_probleme").out
    assert "No useful tweet" in weeks_home.cli("trends", "motif", "--from", "2030-01-01").out
    assert "Choose from service, motif" in weeks_home.cli("trends", "motif; --", code=2).err


def test_a_weekly_brief_has_the_trends_and_a_daily_one_does_not(weeks_home):
    text = weeks_home.cli("brief", LAST_WEEK, "--week").out
    assert "En hausse : Prélèvement, 12 clients" in text
    assert DEBIT in text.partition("En hausse")[2].partition("##")[0]
    assert "Pourquoi les clients écrivent" not in weeks_home.cli("brief", LAST_WEEK).out
    assert "Pourquoi les clients écrivent" not in weeks_home.cli("brief", "2024-01-30", "--week").out


def noise(count, seed):
    draw, words = random.Random(seed), list(map("".join, product("bcdf", "aeiou", "glmn", "aeiou")))
    texts = (" ".join(draw.choices(words, [1 / n for n in range(5, 405)], k=10)) for _ in range(count))
    return [{"id": f"{seed}-{n}", "day": START, "author": f"{seed}-{n}", "text": text} for n, text in enumerate(texts)]


def planted(text, seed, author=None):
    return [row | {"text": f"{row['text']} {text}", "author": author or row["author"]} for row in noise(9, seed)]


def test_only_a_subject_of_several_customers_is_a_group_in_any_order_and_as_tweets_come():
    subject = planted(SQUIRRELS, 2)
    rows = [*noise(600, 1), *subject, *planted("cordiales salutations", 3), *planted("zut flûte mince", 4, "one")]
    [group] = groups.find(rows, [True] * len(rows))
    assert set(group.words[:3]) == set(SQUIRRELS.split())
    assert {one.id for one in group.tweets} == {row["id"] for row in subject}
    assert groups.find(rows[::-1], [True] * len(rows)) == [group]
    later = [*rows, *noise(100, 5), *planted(SQUIRRELS, 6)]
    assert [(one.name, one.customers) for one in groups.find(later, [True] * len(later))] == [(group.name, 18)]
    assert groups.find(rows, [row not in subject for row in rows]) == []


def squirrels(home):
    found = json.loads(home.cli("trends", "motif", "--groups", "--json", "--doubt-below", "1").out)
    return next(group for group in found if "écureuil" in group["words"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_group_becomes_a_value_that_the_next_run_gives(weeks_home, encoding):
    file = weeks_home.root / "labels.toml"
    file.write_text("# à nous", encoding=encoding)
    group = squirrels(weeks_home)
    adopt = ("trends", "motif", "--doubt-below", "1", "--adopt", group["name"], "--as")
    assert "already has" in weeks_home.cli(*adopt, "Coupure", code=2).err
    assert "can't name" in weeks_home.cli(*adopt, "a]\nb", code=2).err
    assert file.read_text(encoding=encoding) == "# à nous"
    assert "with 8 examples" in weeks_home.cli(*adopt, "Bêtes du grenier", "--means", 'des "bêtes"').out
    assert file.read_text(encoding=encoding).startswith("# à nous\n")
    assert labels_toml.load(weeks_home.root)[1].values[-1].means == 'des "bêtes"'
    if encoding == "utf-8":
        weeks_home.load([tweet(9000, f"@free mon forfait et un {SQUIRRELS}", "2024-02-25 12:00")])
        given = weeks_home.rows("SELECT id FROM tweets_enriched WHERE motif = 'betes_du_grenier'")
        assert {row["id"] for row in given} == {"9000", *(one["id"] for one in group["tweets"])}


@pytest.mark.slow
def test_the_page_shows_a_rise_and_adds_a_value(weeks_home, monkeypatch):
    monkeypatch.setenv("FREEMIND_DOUBT_BELOW", "1")
    app = open_view("trends", weeks_home, monkeypatch, week="jamais")
    assert "12 clients, contre 0 d’ordinaire" in shown(app)
    app.selectbox(key="trends_week").select("2024-02-12").run()
    assert "Rien n’augmente" in shown(app)
    app.toggle(key="trends_groups").set_value(True).run()
    assert "<b>3</b>" in shown(app)
    key = f"motif:{squirrels(weeks_home)['name']}"
    app.text_input(key=f"title:{key}").set_value("Bêtes")
    app.button(key=f"add:{key}").click().run()
    assert "betes" in labels_toml.load(weeks_home.root)[1].names
    assert "Le prochain traitement" in shown(app)
