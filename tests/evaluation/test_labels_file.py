import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from openpyxl import Workbook

from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.labels import LABELS
from freemind_dagster.ingest.labels_file import read_labels

ID, OTHER = "1825432109876543217", "1825999999876543211"
OUTAGE = ("true", "probleme", "negatif", "panne", "5")
READ = dict(zip(LABELS, (True, "probleme", "negatif", "panne", 5), strict=True))


def test_a_french_spreadsheets_spelling_is_understood(tmp_path):
    file = tmp_path / "labels.csv"
    text = "Note;ID;Utile;Catégorie;Sentiment;Type problème;Score gravité\n"
    text += f"x;'{ID};VRAI;Retour client;Très positif;Autre;-6,0\n"
    file.write_bytes(text.encode("cp1252"))
    assert list(read_labels(file, [ID]).labels[ID].values()) == [True, "retour_client", "tres_positif", "autre", -6]


def test_ids_that_a_workbook_holds_as_numbers_find_their_tweets(tmp_path):
    book = Workbook()
    for row in [("id", *LABELS), (float(ID), *READ.values()), (OTHER, *READ.values())]:
        book.active.append(row)
    book.save(tmp_path / "labels.xlsx")
    read = read_labels(tmp_path / "labels.xlsx", [ID, OTHER])
    assert read.labels == {ID: READ, OTHER: READ}
    assert "rounded" in read.warnings[0]


@given(
    st.integers(10**18, 2 * 10**18), st.sampled_from(["{cut}", "{float!r}", "{float:.0f}", "{float:.14E}", '="{id}"'])
)
def test_an_id_that_lost_only_its_last_digits_is_always_found(tmp_path_factory, id, form):
    file = tmp_path_factory.getbasetemp() / "rounded.csv"
    written = form.format(id=id, cut=id // 10**4 * 10**4, float=float(id))
    assume(len(written) >= 20 or "e" not in written)  # a float may print as 1e+18, which says too little
    file.write_text(f"id,{','.join(LABELS)}\n{written},{','.join(OUTAGE)}\n")
    assert list(read_labels(file, [str(id), str(id + 2**22)]).labels) == [str(id)]


@pytest.mark.parametrize(("written", "known"), [("1,82543E+18", [ID]), (ID[:15] + "0000", [ID, ID[:15] + "0001"])])
def test_an_id_that_could_be_another_tweets_is_refused(labels_file, written, known):
    with pytest.raises(InputError, match=r"line 3: a spreadsheet has rounded.*as text"):
        read_labels(labels_file({OTHER: OUTAGE, written: OUTAGE}), [OTHER, *known])


@pytest.mark.parametrize(
    ("place", "cell", "message"),
    [
        (0, "peut-être", "utile is 'peut-être'. Give one of true, false"),
        (1, "bug", "categorie is 'bug'. Give one of probleme"),
        (2, "", "sentiment is empty"),
        (4, "11", "score_gravite is '11'. Give a whole number from -10 to 10"),
        (4, "4.5", "score_gravite is '4.5'"),
    ],
)
def test_a_bad_value_names_its_row(labels_file, place, cell, message):
    bad = (*OUTAGE[:place], cell, *OUTAGE[place + 1 :])
    with pytest.raises(InputError, match=f"labels.csv, line 3: {message}"):
        read_labels(labels_file({"1": OUTAGE, "2": bad}), ["1", "2"])


def test_a_tweet_may_come_twice_only_with_the_same_labels(labels_file):
    assert read_labels(labels_file({"1": OUTAGE, "'1": OUTAGE}), ["1"]).labels == {"1": READ}
    with pytest.raises(InputError, match="line 3: tweet 1 has other labels at line 2"):
        read_labels(labels_file({"1": OUTAGE, "'1": (*OUTAGE[:4], 6)}), ["1"])


def test_unknown_tweets_and_rows_not_yet_labelled_are_counted(labels_file):
    file = labels_file({"1": ("false", "", "neutre", "", ""), "2": [""] * 5, "8": OUTAGE, "9": OUTAGE})
    read = read_labels(file, ["1", "2"])
    assert list(read.labels["1"].values()) == [False, "retour_client", "neutre", "autre", 0]
    assert "no label were skipped (1 row, at line 3)" in read.warnings[0]
    assert "doesn't hold were skipped (2 rows, first at line 4" in read.warnings[1]
    with pytest.raises(InputError, match="labels no tweet of this home"):
        read_labels(file, ["2"])
