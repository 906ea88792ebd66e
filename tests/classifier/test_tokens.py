from concurrent.futures import ThreadPoolExecutor

import pytest

from freemind_dagster.classifier import tokens
from freemind_dagster.classifier.features import extract
from freemind_dagster.domain.answers import Question


def buckets(*texts):
    features = extract([Question("", text) for text in texts])
    return features.indptr.tolist(), features.indices.tolist()


@pytest.fixture
def lexicon(monkeypatch):
    monkeypatch.setattr(tokens, "_LEXICON", tokens._Lexicon())
    return tokens._LEXICON


def test_handles_links_and_order_numbers_take_no_memory(lexicon):
    first = buckets("@client_1, commande n°123456 https://t.co/a")
    size = len(lexicon)
    assert buckets("@quelquun, commande n°987654 https://t.co/b") == first
    assert len(lexicon) == size


def test_features_are_the_same_in_threads_that_keep_filling_the_memory(invented, lexicon, monkeypatch):
    texts = [row.question.full_text for row in invented[::150]]
    expected = list(map(buckets, texts))
    monkeypatch.setattr(tokens, "_MOST_REMEMBERED", 50)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(buckets, texts)) == expected
    assert len(lexicon) < 150


def test_an_interrupted_reading_spoils_no_later_one(monkeypatch):
    def interrupted():
        yield "panne"
        raise KeyboardInterrupt

    expected = buckets("grosse panne")
    monkeypatch.setattr(tokens, "_LEXICON", tokens._Lexicon())
    with pytest.raises(KeyboardInterrupt):
        tokens._LEXICON.read(interrupted())
    assert buckets("grosse panne") == expected
