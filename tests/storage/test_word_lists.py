import duckdb

from freemind_dagster.storage.warehouse.reading.word_lists import unaccented


def test_the_quick_way_without_accents_agrees_with_duckdb_on_every_character():
    texts = """SELECT 'dé' || chr(code::INTEGER) || 'à' AS text FROM range(1, 131072) t(code)
               WHERE code NOT BETWEEN 55296 AND 57343"""
    assert duckdb.sql(f"FROM ({texts}) WHERE {unaccented('text')} <> strip_accents(text)").fetchall() == []
    assert duckdb.sql(f"SELECT {unaccented('text')} FROM (SELECT 'coût élevé' AS text)").fetchall() == [("cout eleve",)]
