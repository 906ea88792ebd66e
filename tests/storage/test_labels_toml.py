import pytest
from hypothesis import given
from hypothesis import strategies as st

from freemind_dagster.domain.declarations import SHIPPED
from freemind_dagster.domain.errors import InputError
from freemind_dagster.storage import labels_toml
from tests.support.declaring import CANAL


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")

    def read(content):
        (folder / "labels.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return {label.name: label for label in labels_toml.load(folder)}

    return read


def test_a_home_with_no_file_has_the_shipped_labels(tmp_path):
    assert tuple(label.name for label in labels_toml.load(tmp_path / "absent")) == SHIPPED


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_the_same_file(load, encoding):
    assert load(CANAL.replace("\n", "\r\n").encode(encoding)) == load(CANAL)


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ('default = "aucun"', 'default = "aucnu"', 3, "not a value of canal. Choose from boutique, aucun"),
        ('default = "aucun"', 'defaut = "aucun"', 3, "Write `default`"),
        ('default = "aucun"', "", 1, "lacks `default`"),
        ('default = "aucun"', 'default = "aucun"\nby = "gpt"', 4, '"local" or "llm"'),
        ('default = "aucun"', "default = «aucun»", 3, "straight quotes"),
        ('default = "aucun"', 'default = "aucun"\nwas = "motif"', 4, "belongs to motif"),
        ('means = "il ne le dit pas"', "", 9, "lacks `means`"),
        ('means = "il ne le dit pas"', 'means = " "', 10, "empty text"),
        ('["Plus de fibre depuis ce matin, et la facture est fausse"]', '[\n"a",\n3,\n]', 11, "a list of texts"),
        (
            '"Plus de fibre depuis ce matin, et la facture est fausse"',
            '"Deux passages au magasin pour rien"',
            11,
            "both boutique and aucun",
        ),
        ('fausse"]', 'fausse"', 11, "unclosed array"),
        ("values.aucun", "values.boutique", 9, "twice"),
        ("values.boutique", 'values."En Boutique"', 5, "Write en_boutique"),
        ("values.boutique", "values.téléphone", 5, "no accent"),
        ("labels.canal.values.aucun", "labels.canal.value.aucun", 9, "Write `values`"),
        ("labels.canal.values.aucun", "labels.autre.values.aucun", 1, "two values or more"),
        ("[labels.", "[label.", 1, "Write `labels`"),
        *(("canal", name, 1, "already uses") for name in ("sentiment", "day", "gravite", "x_confidence", "author")),
        *(("canal", name, 1, "a word of SQL or Python") for name in ("order", "class")),
        ("labels.canal", 'labels."a; DROP TABLE x"', 1, "can't name a label"),
    ],
)
def test_a_mistake_gets_its_line_and_its_cause(load, old, new, line, cause):
    with pytest.raises(InputError, match=rf"labels\.toml, line {line}: .*Nothing was changed") as refusal:
        load(CANAL.replace(old, new))
    assert cause in str(refusal.value)


def test_another_encoding_is_named(load):
    with pytest.raises(InputError, match="line 2: this is not UTF-8"):
        load(CANAL.encode("cp1252"))


@given(st.integers(0, len(CANAL)), st.integers(0, 30), st.text("[]\"=.,\n#a1 '{}", max_size=4))
def test_any_slip_gives_labels_or_a_line(load, start, length, typed):
    try:
        outcome = list(load(CANAL[:start] + typed + CANAL[start + length :]))
    except InputError as error:
        outcome = str(error)
    assert outcome[:2] == list(SHIPPED) or ", line " in outcome


def test_a_home_adds_to_a_shipped_label_and_renames_its_values(load):
    motif = load(
        """labels.motif.values.esim = {means = "une eSIM", examples = "QR code refusé"}
        labels.motif.values.avis.examples = ["Bravo"]
        labels.motif.values.hors_sujet.was = "aucun"
        labels.motif.values.argent.was = ["prelevement", "remboursement"]"""
    )["motif"]
    values = {value.name: value for value in motif.values}
    assert (values["esim"].examples, values["avis"].examples) == (("QR code refusé",), ("Bravo",))
    assert (motif.default, values["hors_sujet"].useful, "prelevement" in values) == ("hors_sujet", False, False)
    assert [motif.parse(text) for text in ("Remboursement", "Panne prolongée", "x")] == [
        "argent",
        "panne_prolongee",
        None,
    ]
