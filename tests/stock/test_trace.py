import json

import pytest

from inspector.config.load import load
from inspector.config.settings import Request
from inspector.diagnose.stock.trace import Tracer
from inspector.journal.scrub import scrub
from inspector.model import BATCH, PURGED, Conclusion, Peer, Scope
from inspector.service import Service, edits
from tests.stock.records import representation

THEIRS, OWN, SELF = Scope("hermes", "ada"), Scope("ada", "ada"), Scope("hermes", "hermes")


@pytest.fixture(params=["local", "fake"])
def service(request, home, journal):
    (home / ".hermes").mkdir(exist_ok=True)
    (home / ".hermes/honcho.json").write_text(json.dumps({"peerName": "ada", "workspace": "home"}))
    where = {"store": home / "store.db"} if request.param == "local" else {"url": request.getfixturevalue("fake").url}
    service = Service(load(Request(host="hermes", **where)), journal=journal)
    service.backend.create([Peer("ada"), Peer("hermes")])
    return service


def add(service, scope, *texts):
    return service.backend.add_conclusions([Conclusion("", *scope, text) for text in texts])


def ids(turn):
    return [line.id for line in turn.lines]


def test_lines_lead_to_the_scope_that_the_plugin_reads(service, hermes, read, journal):
    add(service, OWN, "Ada likes oolong")
    [tea, _] = add(service, THEIRS, "Ada likes oolong", "Is brief")
    [brief] = add(service, SELF, "Is brief")
    service.backend.set_card(THEIRS, ["Name: Ada"])
    about_ai = representation("Is brief").replace("User ", "AI Self-")
    card = "## User Peer Card\nName: Ada\nIn Porto"
    hermes.turn("one", f"{representation('Ada likes oolong', 'Ada likes')}\n{card}\n\n{about_ai}")

    [turn] = Tracer(service).trace(read())
    assert [line[:5] for line in turn.lines] == [
        ("conclusion", tea.id, "Ada likes oolong", *THEIRS),
        ("text", None, "Ada likes", None, None),
        ("card", None, "Name: Ada", *THEIRS),
        ("card", None, "In Porto", None, None),
        ("conclusion", brief.id, "Is brief", *SELF),
    ]
    assert list(journal.turns.each()) == [turn]
    assert journal.turns.injections(service.place).keys() == {tea.id, brief.id}


def test_split_cut_and_redacted_lines(service, hermes, claude, read):
    key = "Ada's key is sk-" + "a1B2" * 8
    texts = ["Ada moved; it was May", "Ada has a cat\nnamed Miso", key, "Ada plays the cello on Sunday mornings"]
    rows = add(service, THEIRS, *texts, "Ada moved")
    hermes.turn("one", representation(*texts[:3], "Ada plays the cello on …"))
    claude.turn("two", *(text.replace("\n", "; ") for text in texts))
    turns = Tracer(service).trace(read())
    assert [ids(turn) for turn in turns] == [[row.id for row in rows[:4]]] * 2
    assert [turn.lines[2].text for turn in turns] == ["Ada's key is [redacted]"] * 2


def test_a_line_keeps_its_conclusion_after_an_edit(service, hermes, read):
    [row] = add(service, THEIRS, "Ada lives in Porto")
    hermes.turn("one", representation(row.content, "unknown"))
    Tracer(service).trace(read())
    hermes.turn("two", representation(row.content))
    edits.edit(service, [row], "Ada lives in Lisbon")
    assert [ids(turn) for turn in Tracer(service).trace(read())] == [[row.id, None], [row.id]]


def test_a_conclusion_made_after_the_last_look_is_found(service, hermes, read):
    tracer = Tracer(service)
    hermes.turn("one", representation("Ada likes oolong"))
    assert ids(tracer.trace(read())[0]) == [None]
    [row] = add(service, THEIRS, "Ada likes oolong")
    hermes.at = 4e9
    hermes.turn("two", representation("Ada likes oolong"))
    assert ids(tracer.trace(read())[1]) == [row.id]


def test_ours_and_another_workspaces_pass_through(service, hermes, read):
    add(service, THEIRS, "Ada likes oolong")
    for prompt in ("one", "two"):
        hermes.turn(prompt, representation("Ada likes oolong"))
    ours, elsewhere = read()
    ours.source, elsewhere.workspace = "provider", "work"
    assert [ids(turn) for turn in Tracer(service).trace([ours, elsewhere])] == [[None], [None]]


def test_a_shared_card_line_does_not_claim_a_turn_for_a_workspace(service, hermes, read):
    service.backend.set_card(THEIRS, ["Name: Ada"])
    hermes.turn("at work", "## User Peer Card\nName: Ada\nRole: Engineer")
    hermes.turn("at home", "## User Peer Card\nName: Ada")
    assert [turn.workspace for turn in Tracer(service).trace(read())] == [None, "home"]


def test_a_stale_copy_does_not_undo_a_purge(service, hermes, read, journal):
    [row] = add(service, THEIRS, "Ada likes oolong")
    hermes.turn("one", representation("Ada has asthma", row.content))
    stale = read()
    scrub(journal.db, ["Ada has asthma"])
    Tracer(service).trace(stale)
    assert [line[1:3] for line in read()[0].lines] == [(None, PURGED), (row.id, row.content)]


@pytest.mark.parametrize("service", ["fake"], indirect=True)
def test_requests_follow_the_smaller_of_question_and_workspace(service, fake, claude, read):
    rows = [*add(service, OWN, *(f"fact {page}-{n}." for n in range(BATCH))) for page in range(10)]
    for start in range(0, 300, 3):
        claude.turn("go on", *(row.content for row in rows[start : start + 3]))
    turns, tracer = read(), Tracer(service)
    fake.requests.clear()
    assert ids(tracer.trace(turns[:1])[0]) == [row.id for row in rows[:3]]
    assert len(fake.requests) <= 5
    assert [*ids(turn) for turn in tracer.trace(turns)] == [row.id for row in rows[:300]]
    assert len(fake.requests) <= 30
