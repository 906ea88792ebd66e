import pytest

from freemind_dagster.debate import entries as e
from freemind_dagster.debate import record
from freemind_dagster.debate.experts.panel import load_panel
from freemind_dagster.domain.labels import Labels
from freemind_dagster.storage.journal import reviews
from tests.debate.stage import BILL, OUTAGE, Experts, says, split
from tests.support.model_server import ScriptedServer

pytestmark = pytest.mark.slow


def review(show, *tweet_ids, labels=BILL):
    for tweet_id in tweet_ids:
        reviews.add(show.journal, tweet_id, Labels(**labels), reviewer="sam")


def test_evidence_comes_from_documents_reviews_and_history_and_is_checked(stage, home):
    folder = home.root / "knowledge" / "équipe"
    folder.mkdir(parents=True)
    policy = "# Coupures\nUn prélèvement pendant une coupure de fibre se rembourse.\n\n# Cantine\nOuverte le midi."
    (folder / "consignes.md").write_bytes(policy.encode("cp1252"))
    (folder / "scan.pdf").write_bytes(b"%PDF")
    quotes = {
        "expert_1": [("D1", "se rembourse"), ("G4", "frais, remboursement")],
        "expert_2": [("R1", "prélèvement en double"), ("H1", "coupée depuis lundi")],
        "expert_3": [("H1", "coupée depuis un mois")],
    }
    show = stage(statement=lambda turn: says(BILL, quotes=quotes[turn.seat]))
    review(show, "102", "103", "105")
    transcript = show.debate()
    opened = transcript.opened
    assert {source.ref: source.title for source in opened.sources if source.kind not in ("guide", "tweet")} == {
        "D1": "équipe/consignes.md",
        "R1": "Tweet relu 103",
        "H1": "Même auteur, le 01/03/2024",
    }
    assert opened.unread_files == ["équipe/scan.pdf"]
    assert "Cantine" not in show.server.calls[0].prompt
    assert [statement.hallucinated for statement in transcript.positions.values()] == [False, False, True]
    assert "« coupée depuis un mois » (introuvable : hallucination)" in show.experts.prompts("verdict")[0]


def test_a_document_is_read_in_its_encoding_or_named_as_unread(stage, home):
    folder, policy = home.root / "knowledge", "Un prélèvement pendant une coupure de fibre est à rembourser.\n"
    folder.mkdir()
    for encoding in ("utf-8-sig", "utf-16", "mac-roman"):
        (folder / f"{encoding}.txt").write_bytes(policy.encode(encoding))
    (folder / "mixed.txt").write_bytes(policy.encode() + policy.encode("cp1252"))
    (folder / "empty.txt").touch()
    opened = stage().debate("102", "vote").opened
    assert [source.text for source in opened.sources if source.kind == "document"] == [policy.strip()] * 3
    assert opened.unread_files == ["mixed.txt"]


def test_forgetting_an_author_erases_the_debates_that_showed_their_tweets(stage, home):
    show = stage()
    review(show, "103")
    show.debate("102", "vote")
    show.debate("105", "vote")
    home.cli("forget", "--author", "client_b", "--yes")
    assert [transcript.opened.tweet_id for transcript in record.every(show.journal)] == ["105"]
    assert b"en double" not in b"".join(file.read_bytes() for file in home.home.state.glob("journal.sqlite*"))


def test_an_expert_whom_people_confirm_comes_to_outvote_the_others(stage):
    show = stage(statement=split(OUTAGE | {"sentiment": "mecontent"}))
    first = show.debate("101", "vote")
    assert first.last(e.Vote).weights == dict.fromkeys(e.EXPERTS, 1)
    show.decide(first, "override", labels=Labels(**OUTAGE | {"sentiment": "mecontent"}))
    weights = show.debate("102", "vote").last(e.Vote).weights
    assert weights == pytest.approx({"expert_1": 1.5, "expert_2": 0.8, "expert_3": 0.8})
    review(show, "101", labels=OUTAGE | {"sentiment": "mecontent", "score_gravite": 4})
    assert show.debate("102", "vote").last(e.Verdict).labels.type_probleme == "panne"
    for tweet_id, flags in (("101", {}), ("102", {"model": "another"})):
        assert show.debate(tweet_id, "vote", **flags).last(e.Vote).weights == dict.fromkeys(e.EXPERTS, 1)


def test_each_seat_has_its_own_server_model_temperature_and_key(stage, tmp_path, monkeypatch):
    show, panel = stage(), tmp_path / "panel.toml"
    monkeypatch.setenv("FREEMIND_API_KEY", "the-key-of-the-run")
    monkeypatch.setenv("JUDGE_KEY", "the-key-of-the-judge")
    with ScriptedServer(elsewhere := Experts()) as other:
        there = f'backend = "openai"\nbase_url = "{other.url}/v1"'
        panel.write_text(
            f'[expert_2]\nmodel = "second"\ntemperature = 1\n[expert_3]\n{there}\n'
            f'[judge]\n{there}\nmodel = "large"\nkey_variable = "JUDGE_KEY"'
        )
        assert show.debate(debate_panel=panel).state == "waiting"
    asked = {
        turn.seat: (
            turn.call.backend,
            turn.call.body["model"],
            turn.call.body.get("options", turn.call.body)["temperature"],
            turn.call.headers.get("Authorization"),
        )
        for turn in (*show.experts.turns, *elsewhere.turns)
    }
    assert asked == {
        "expert_1": ("ollama", "scripted", 0.2, "Bearer the-key-of-the-run"),
        "expert_2": ("ollama", "second", 1, "Bearer the-key-of-the-run"),
        "expert_3": ("openai", "scripted", 0.9, None),
        "judge": ("openai", "large", 0, "Bearer the-key-of-the-judge"),
    }
    assert len({seat.temperature for seat in load_panel(show.settings()).values()}) == 4


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[expert_4]", "expert_4: Input should be 'expert_1'"),
        ("[judge]\ntemperature = 3", "judge.temperature: Input should be less than or equal to 2"),
        ('[judge]\napi_key = "secret-value"', "judge.api_key: Extra inputs"),
        ('[judge]\nbase_url = "nowhere"', "[judge]: base_url: give an address"),
        ('[judge]\nbackend = "openai"', "[judge]: give the server's address"),
        ('[judge]\nkey_variable = "secret-value"', "is not set"),
        ("[judge", "can't be read"),
    ],
)
def test_a_wrong_panel_file_is_explained_and_opens_nothing(stage, tmp_path, content, cause):
    show, panel = stage(), tmp_path / "panel.toml"
    panel.write_text(content)
    error = show.cli(102, "--debate-panel", panel, code=2).err
    assert cause in error
    assert str(panel) in error
    assert "secret-value" not in error
    assert show.last() is None
