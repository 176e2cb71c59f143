import pytest

from inspector.errors import Conflict, Invalid, ReadOnly
from inspector.model import Conclusion, Peer, Scope, Session
from inspector.service import edits, history
from inspector.service.core import Service
from inspector.service.transfer import importer
from inspector.service.transfer.importer import import_file
from inspector.service.transfer.records import Counts
from inspector.text import digest
from tests.transfer.samples import DATE, HEADER, LARGE, SMALL, START, card, concluded, conclusion, message, said

ADA = Scope("ada", "ada")


def test_everything_arrives_once(service, write):
    path = write(*SMALL)
    assert import_file(service, path) == Counts(2, 1, 2, 2, 1)
    assert import_file(service, path) == Counts()
    assert service.peers() == [Peer("ada", {"team": "blue"}), Peer("hermes")]
    assert service.sessions() == [Session("s1", ("ada", "hermes"), {"topic": "moving"})]
    assert [(row.content, row.created_at, row.metadata) for row in service.messages("s1")] == [
        ("I moved", DATE, {"via": "chat"}),
        ("Où ça? 東京", DATE, None),
    ]
    assert concluded(service) == ["Ada likes change", "Ada moved"]
    assert service.card(ADA).lines == ("Name: Ada",)
    assert not service.journal.db.value("SELECT count(*) FROM changes")


def test_the_local_store_keeps_the_id_of_the_twin_that_was_missing(local, write):
    import_file(local, write(*START, conclusion(id="c2")))
    import_file(local, write(*START, conclusion(id="c1", level="deductive"), conclusion(id="c2")))
    assert local.find(["c1"]) == [Conclusion("c1", "ada", "ada", "Ada moved", "deductive", "s1", DATE)]
    assert local.count() == 2


def test_repeats_count_as_a_multiset(service, write):
    undated = message(created_at=None)
    import_file(service, write(*START, conclusion(), message()))
    path = write(*START, undated, message(), undated, conclusion(), conclusion(), conclusion(session=None))
    assert import_file(service, path) == Counts(messages=2, conclusions=2)
    assert import_file(service, path) == Counts()


def test_a_line_pasted_twice_counts_once(service, write):
    assert import_file(service, write(*SMALL, *SMALL[1:])) == Counts(2, 1, 2, 2, 1)


def test_messages_keep_their_order_across_interleaved_sessions(service, write, monkeypatch):
    monkeypatch.setattr(importer, "WINDOW", 250)
    rows = [message(str(number), session=f"s{number % 2}") for number in range(600)]
    import_file(service, write(*START, {"type": "session", "id": "s0"}, *rows))
    assert [said(service, "s0"), said(service, "s1")] == [[str(n) for n in range(start, 600, 2)] for start in (0, 1)]


def test_a_file_may_name_what_only_the_workspace_has(service, write):
    import_file(service, write(*START))
    path = write(HEADER, message(), conclusion())
    assert import_file(service, path) == Counts(messages=1, conclusions=1)
    assert import_file(service, path) == Counts()
    assert service.conclusions()[0].session == "s1"


def test_a_conclusion_outlives_its_session(service, write):
    path = write(*START, conclusion(session="deleted"))
    assert ("deleted" in str(importer.plan(service, path).notes)) == service.derives
    assert [import_file(service, path).conclusions for _ in range(2)] == [1, 0]
    assert service.conclusions()[0].session == (None if service.derives else "deleted")
    assert [session.id for session in service.sessions()] == ["s1"]


def test_text_that_no_database_holds_is_not_added_twice(service, write):
    path = write(*START, message("a\0b\ud800"), conclusion("a\0b\ud800"), card("a\0b"))
    import_file(service, path)
    again = importer.plan(service, path)
    assert (again.adds, again.replacements) == (Counts(), [])


def test_other_differences_are_reported_and_left(local, write):
    import_file(local, write(*SMALL))
    changed = write(HEADER, {"type": "peer", "id": "ada"}, conclusion(id="c1", level="deductive", mood="glad"))
    plan = importer.plan(local, changed)
    assert plan.adds == Counts()
    assert plan.other == ["peer ada with other metadata", "1 conclusion with other levels"]
    assert "mood" in plan.notes[0]


def test_a_differing_card_is_replaced_only_on_request_whole_and_undoably(service, write):
    import_file(service, write(*SMALL))
    lines = ("", *(f"line {number}" for number in range(60)))
    path = write(*START, card(*lines))
    assert import_file(service, path) == Counts()
    assert importer.apply(service, importer.plan(service, path), replace_cards=True) == Counts(cards=1)
    assert service.card(ADA).lines == lines
    history.undo(service)
    assert service.card(ADA).lines == ("Name: Ada",)


def test_a_card_that_changed_after_the_question_stops_the_import(service, write):
    import_file(service, write(*START, card("old")))
    plan = importer.plan(service, write(*START, message(), card("new")))
    edits.set_card(service, service.card(ADA), ["newer"])
    with pytest.raises(Conflict):
        importer.apply(service, plan, replace_cards=True)
    assert (service.card(ADA).lines, said(service)) == (("newer",), [])


def test_two_plans_made_at_once_add_once(service, write):
    plans = [importer.plan(service, write(*SMALL)) for _ in range(2)]
    assert [importer.apply(service, plan).messages for plan in plans] == [2, 0]


def test_a_file_that_changed_after_its_check_is_refused(local, write):
    plan = importer.plan(local, path := write(*SMALL))
    path.write_text(write(*LARGE).read_text())
    with pytest.raises(Invalid, match=r"changed while.*Nothing was imported"):
        importer.apply(local, plan)
    assert local.workspaces() == []


def test_what_is_imported_again_has_not_returned(service, write):
    import_file(service, path := write(*SMALL))
    edits.delete(service, service.conclusions())
    assert service.journal.removed.among(service.place, [digest("Ada moved")])
    assert import_file(service, path) == Counts(conclusions=2)
    assert not service.journal.removed.among(service.place, [digest("Ada moved")])


def test_only_sessions_without_conclusions_are_derived(remote, fake, write):
    more = [{"type": "session", "id": "s2"}, message(session="s2"), {"type": "session", "id": "s3"}]
    by_hermes = [message(session="s3", peer="hermes"), conclusion(observed="hermes", session=None)]
    import_file(remote, write(*START, message(), conclusion(), *more, *by_hermes))
    assert [row["session_id"] for row in fake.messages("demo") if not row["configuration"]] == ["s2"]


@pytest.mark.parametrize(
    "line",
    [
        message("<|endoftext|>"),
        conclusion("word " * 9000),
        message(metadata=dict.fromkeys(map(str, range(101)), 1)),
        message(metadata={"a": {"b": {"c": {"d": {"e": {"f": 1}}}}}}),
    ],
)
def test_what_honcho_would_refuse_stops_the_import_before_it_starts(remote, fake, write, line):
    with pytest.raises(Invalid, match="line 10: Honcho refuses"):
        import_file(remote, write(*SMALL, line))
    assert fake.snapshot() == {}


def test_an_export_opens_offline_and_read_only(remote, fake, write, tmp_path):
    (folder := tmp_path / "offline").mkdir()
    offline = Service.open(importer.open_offline(remote.config, path := write(*SMALL), folder))
    assert concluded(offline) == ["Ada likes change", "Ada moved"]
    with pytest.raises(ReadOnly):
        import_file(offline, path)
    assert fake.requests == []
    assert not remote.config.journal.exists()
