import json
from itertools import count

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from inspector.errors import Invalid, Unavailable
from inspector.model import Card, Conclusion, Message, Peer
from inspector.service import edits
from inspector.service.transfer import exporter
from inspector.service.transfer.diff import diff
from inspector.service.transfer.exporter import export
from inspector.service.transfer.importer import import_file
from inspector.service.transfer.reader import Export
from inspector.service.transfer.records import Counts
from tests.transfer.samples import DATE, HEADER, LARGE, SMALL, START, card, conclusion, message

texts = st.sampled_from(["ok", " ok\r\n", "\x1b[2J\x85\u2028"]) | st.text(st.characters(), min_size=1, max_size=8)
peers = st.sampled_from(["ada", "hermes"])
rows = st.builds(message, texts, peer=peers, created_at=st.sampled_from([None, DATE])) | st.builds(
    conclusion, texts, observer=peers, session=st.sampled_from([None, "s1"])
)
workspaces = (f"w{number}" for number in count())


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.jsonl"


def test_a_local_export_is_the_file_that_was_imported(local, write, out):
    import_file(local, write(*SMALL))
    out.touch(0o644)
    counts = export(local, out)
    header, *lines = map(json.loads, out.read_text().splitlines())
    assert counts == Counts(2, 1, 2, 2, 1)
    assert (header, lines) == (HEADER | {"counts": counts._asdict()}, SMALL[1:])
    assert out.stat().st_mode & 0o777 == 0o600


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(rows, max_size=10), st.lists(texts, max_size=3))
def test_a_round_trip_loses_nothing_and_adds_nothing(service, write, out, rows, lines):
    service = service.at(next(workspaces))
    import_file(service, path := write(*START, *rows, card(*lines)))
    counts = export(service, out)
    difference = diff(path, out)
    assert not difference.added
    assert not difference.removed
    assert counts.messages + counts.conclusions == len(rows)
    assert len(out.read_text().splitlines()) == 1 + sum(counts)
    assert import_file(service, out) == import_file(service, path) == Counts()


def test_an_export_cut_anywhere_is_refused(local, write, out):
    import_file(local, write(*SMALL))
    export(local, out)
    whole = out.read_bytes()
    line_ends = [index + 1 for index, byte in enumerate(whole[:-1]) if byte == ord("\n")]
    for end in (*line_ends, *range(1, len(whole) - 1, 13)):
        out.write_bytes(whole[:end])
        with pytest.raises(Invalid, match="cut off"):
            list(Export(out).records())


def test_a_card_between_peers_that_never_met_is_exported(service, write, out):
    import_file(service, write(*START, {"type": "peer", "id": "eve"}, card("A stranger", observer="eve")))
    assert export(service, out).cards == 1


def test_among_very_many_peers_cards_of_those_that_met_are_exported(local, write, out, monkeypatch):
    monkeypatch.setattr(exporter, "all_pairs_up_to", lambda _: 2)
    eve = [{"type": "peer", "id": "eve"}, conclusion(observer="eve"), card("c", observer="eve")]
    import_file(local, write(*START, card("a"), card("b", observer="hermes"), *eve))
    assert export(local, out).cards == 3


def test_no_database_is_overwritten(local, write, tmp_path):
    import_file(local, write(*SMALL))
    (link := tmp_path / "link").symlink_to(tmp_path / "memory.db")
    (copy := tmp_path / "other.db").write_bytes(link.read_bytes())
    for path in (link, copy, tmp_path / "memory.db-wal", local.config.journal, tmp_path):
        with pytest.raises(Invalid, match="Name a"):
            export(local, path)
    assert local.count() == 2


def test_a_failed_export_leaves_the_old_file(remote, fake, write, out):
    import_file(remote, write(*SMALL))
    out.write_text("last week's")
    fake.fail("/card", 503)
    with pytest.raises(Unavailable):
        export(remote, out)
    assert out.read_text() == "last week's"


@pytest.mark.parametrize("route", ["/conclusions/list", "/messages/list"])
def test_a_listing_short_of_the_total_is_refused(remote, fake, write, out, route):
    import_file(remote, write(*SMALL))
    fake.fail(route, 200, body={"items": [], "total": 2})
    with pytest.raises(Unavailable, match=r"counts 2 .* but listed 0"):
        export(remote, out)
    assert not out.exists()


def test_an_agent_may_write_meanwhile(service, write, out):
    import_file(service, write(*LARGE))
    newcomers = [f"p{number}" for number in range(8)]

    def agent(*_):
        if newcomers:
            service.backend.create([Peer(name := newcomers.pop())])
            service.backend.add_messages("s1", [Message("", "s1", name, "hello")])
            service.backend.add_conclusions([Conclusion("", name, name, "new here")])

    export(service, out, agent)
    counts = import_file(service.at("copy"), out)
    assert counts.messages > 350 <= counts.conclusions


def test_diff_tells_what_was_learned_and_lost(service, write, out):
    import_file(service, write(*SMALL))
    export(service, out)
    assert diff(out, service).other == []
    edits.edit(service, [row for row in service.conclusions() if row.content == "Ada moved"], "Ada stayed")
    edits.set_card(service, Card("ada", "ada", ("Name: Ada",)), ["Name: Ada", "Lives in Porto"])
    service.backend.add_messages("s1", [Message("", "s1", "ada", "I stayed")])
    found = diff(out, service)
    assert [row.content for row in (*found.added.conclusions, *found.added.messages)] == ["Ada stayed", "I stayed"]
    assert [row.content for row in (*found.removed.conclusions, *found.removed.messages)] == ["Ada moved"]
    assert (found.added.cards, found.removed.cards) == ([Card("ada", "ada", ("Lives in Porto",))], [])


def test_diff_keeps_other_differences_apart(write):
    old = write(*START, conclusion(id="a"), card("one", "two"))
    found = diff(old, write(*START, conclusion(id="b", created_at="2026-06-01"), card("two", "one")))
    assert not found.added
    assert not found.removed
    assert found.other == [
        "1 conclusion with other ids",
        "1 conclusion with other dates",
        "the card of ada as seen by ada with its lines in another order",
    ]
