from datetime import date

import pytest

from freemind_dagster.dashboard.components import charts
from freemind_dagster.storage import labels_toml
from freemind_dagster.storage.queries.explorer import Slice
from tests.support.browser import click, open_view
from tests.support.declaring import CANAL, OUTAGE, SHOP, TWEETS, declare
from tests.support.reviewing import current


@pytest.mark.slow
def test_a_teams_label_is_a_filter_a_chart_and_a_field(home, monkeypatch):
    declare(home, CANAL)
    home.load(TWEETS)
    app = open_view("explore", home, monkeypatch)
    app.multiselect(key="filter_label").set_value(["canal=boutique"]).run()
    app.selectbox(key="filter_by").set_value("canal").run()
    assert [button.key for button in app.button if button.label == "Ouvrir"] == [f"open:{SHOP}"]
    assert (app.query_params, list(app.exception)) == ({"label": "canal=boutique", "by": "canal"}, [])

    app = open_view("explore", home, monkeypatch, tweet=OUTAGE)
    next(box for box in app.selectbox if box.label == "Canal").set_value("boutique").run()
    click(app, "Enregistrer")
    row = current(home)[OUTAGE]
    assert (row["canal"], row["canal_confidence"], row["motif_confidence"] < 1) == ("boutique", 1, True)


def test_the_chart_names_the_commonest_values_and_adds_up_the_rest():
    motif, day = labels_toml.shipped()[1], date(2024, 3, 4)
    parts = [(day, value.name, rank) for rank, value in enumerate(motif.answers, start=1)]
    series = charts.volume_by(motif, parts, charts.timeline([Slice(day, None, 1, 0, 0)], []))["series"]
    assert [(one["name"], one["data"]) for one in (series[0], series[-1])] == [("Avis", [17]), ("Le reste", [45])]
