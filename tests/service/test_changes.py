import random
import sqlite3
import time
from contextlib import closing

import pytest

from inspector.errors import Conflict, InspectorError, Invalid, NotFound, ReadOnly
from inspector.journal.changes import Status
from inspector.model import Scope
from inspector.service import edits, history, purge
from tests.world import ADA, BICYCLE, PORTO, TEA, our_files

ALL = sorted([TEA, BICYCLE, PORTO])


def test_an_edit_creates_before_it_deletes_and_gives_the_new_row_no_session(remote):
    [old] = remote.derive("Ada was born in March", session="s1")
    remote.fake.requests.clear()
    new = edits.edit(remote.service(), [old], "Ada was born in May")
    writes = [each.method for each in remote.fake.requests if not each.path.endswith("/list")]
    assert writes == ["POST", "DELETE"]
    assert (new.content, new.session) == ("Ada was born in May", None)


@pytest.mark.parametrize("way_out", ["finish", "undo"])
def test_a_half_finished_edit_is_reported_and_can_go_either_way(remote, way_out):
    service = remote.service()
    remote.fake.fail("/conclusions/", method="DELETE")
    with pytest.raises(InspectorError, match="new text is stored, but the old one is not deleted"):
        edits.edit(service, [remote.porto], "Ada lives in Lisbon")
    assert [change.status for change in history.history(service)] == [Status.INTERRUPTED]
    remote.fake.heal()
    getattr(history, way_out)(service, 1)
    assert remote.texts() == sorted([TEA, BICYCLE, "Ada lives in Lisbon" if way_out == "finish" else PORTO])


@pytest.mark.parametrize("fault", [503, 502, 429, 401, "drop", "half", "html"])
@pytest.mark.parametrize("after_write", [False, True])
def test_a_fault_at_any_request_of_an_edit_loses_and_doubles_nothing(remote, fault, after_write):
    if after_write and fault in (429, 401):
        pytest.skip("a refusal comes before the write")
    service = remote.service(timeout=2)
    for skip in range(4):
        [row] = remote.derive(f"old {skip}")
        remote.fake.fail("", fault, times=1, skip=skip, after_write=after_write, headers={"Retry-After": "0"})
        try:
            edits.edit(service, [row], f"new {skip}")
        except InspectorError:
            remote.fake.heal()
            last = history.history(service, 1)
            if last and last[0].status is Status.INTERRUPTED:
                history.finish(service, last[0].id)
            else:
                assert f"new {skip}" not in remote.texts()
                edits.edit(service, [row], f"new {skip}")
        remote.fake.heal()
        assert remote.texts() == sorted([*ALL, *(f"new {n}" for n in range(skip + 1))])


@pytest.mark.parametrize("way_out", ["finish", "undo"])
def test_a_write_that_lands_after_its_timeout_is_neither_doubled_nor_left_behind(remote, way_out):
    service = remote.service(timeout=1)
    remote.fake.fail("/conclusions$", None, delay=60, times=1)
    with pytest.raises(InspectorError, match="finish 1"):
        edits.edit(service, [remote.porto], "Ada lives in Lisbon")
    with pytest.raises(Conflict, match="may still land"):
        getattr(history, way_out)(service, 1)
    remote.fake.heal()
    while remote.texts() == ALL:
        time.sleep(0.01)
    getattr(history, way_out)(service, 1)
    assert remote.texts() == sorted([TEA, BICYCLE, "Ada lives in Lisbon" if way_out == "finish" else PORTO])


def test_undo_follows_old_ids_to_new_ones(world):
    service = world.service()
    second = edits.edit(service, [world.porto], "Ada lives in Lisbon")
    third = edits.edit(service, [second], "Ada lives in Faro")
    edits.delete(service, [third])
    with pytest.raises(Conflict, match="Undo it first"):
        history.undo(service, 1)
    for city in ("Faro", "Lisbon", "Porto"):
        undone = history.undo(service)
        assert world.texts() == sorted([TEA, BICYCLE, f"Ada lives in {city}"])
    assert ("can't keep" in undone.note) == service.derives
    assert service.derives or undone.restored == [world.porto]
    with pytest.raises(NotFound):
        history.undo(service)


def test_a_bare_undo_leaves_the_agent_and_other_workspaces_alone(world):
    edits.add(world.service(), ADA, "mine")
    edits.add(world.service("hermes"), ADA, "the agent's")
    with pytest.raises(NotFound):
        history.undo(world.service().at("other"))
    with pytest.raises(Invalid, match="was made in shop"):
        history.undo(world.service().at("other"), 1)
    history.undo(world.service())
    assert world.texts() == sorted([*ALL, "the agent's"])
    history.undo(world.service(), 2)
    assert world.texts() == ALL


@pytest.mark.parametrize("seed", range(4))
def test_any_run_of_changes_and_undos_restores_the_texts(world, seed):
    service, dice = world.service(), random.Random(seed)

    def picture():
        return sorted((row.scope, row.content) for row in service.conclusions()), service.card(ADA)

    pictures = []
    for number in range(25):
        rows, text = service.conclusions(), f"fact {dice.randrange(6)}"
        action = dice.choice(["add", "edit", "delete", "move", "merge", "card", "undo"]) if len(rows) > 1 else "add"
        if action == "undo":
            if pictures:
                history.undo(service)
                assert picture() == pictures.pop()
            continue
        pictures.append(picture())
        some = dice.sample(rows, min(2, len(rows)))
        {
            "add": lambda: edits.add(service, ADA, text),  # noqa: B023
            "edit": lambda: edits.edit(service, some[:1], f"edit {number}"),  # noqa: B023
            "delete": lambda: edits.delete(service, some),  # noqa: B023
            "move": lambda: edits.move(service, some, "ada" if some[0].observer == "hermes" else "hermes", None),  # noqa: B023
            "merge": lambda: edits.merge(service, some, text),  # noqa: B023
            "card": lambda: edits.set_card(service, service.card(ADA), [f"line {number}"]),  # noqa: B023
        }[action]()
    while pictures:
        history.undo(service)
        assert picture() == pictures.pop()


def test_a_card_is_saved_only_if_it_is_still_the_one_that_was_opened(world):
    service = world.service()
    opened = service.card(ADA)
    world.set_card("Name: Ada")
    with pytest.raises(Conflict, match="changed meanwhile"):
        edits.set_card(service, opened, ["Name: Eve"])
    assert service.card(ADA).lines == ("Name: Ada",)


def test_a_full_card_is_never_cut(world):
    service, lines = world.service(), [f"line {n}" for n in range(40)]
    full = edits.set_card(service, service.card(ADA), lines)
    with pytest.raises(Invalid, match="41 lines"):
        edits.set_card(service, full, [*lines, "one more"])
    assert service.card(ADA) == full


def test_undoing_a_card_keeps_what_was_added_since(world):
    service = world.service()
    world.set_card("Name: Ada", "Owns a parrot")
    edits.set_card(service, service.card(ADA), ["Name: Ada", "Owns a cat"])
    world.set_card("Name: Ada", "Owns a cat", "Plays chess")
    assert "later changes were kept" in history.undo(service).note
    assert service.card(ADA).lines == ("Name: Ada", "Owns a parrot", "Plays chess")


def test_copies_are_other_observers_rows_with_the_same_text(world):
    [copy] = world.derive(PORTO + ".", scope=Scope("hermes", "ada"))
    world.derive(PORTO, PORTO + " and Lisbon")
    world.derive(PORTO, scope=Scope("hermes", "hermes"))
    assert world.service().copies([world.porto]) == [copy]


def test_read_only_refuses_every_write(world):
    edits.add(world.service(), ADA, "one")
    service, before = world.service(read_only=True), world.texts()
    for write in (
        lambda: edits.add(service, ADA, "x"),
        lambda: edits.edit(service, [world.tea], "x"),
        lambda: edits.delete(service, [world.tea]),
        lambda: edits.merge(service, [world.tea, world.porto], "x"),
        lambda: edits.move(service, [world.tea], "hermes", None),
        lambda: edits.set_card(service, service.card(ADA), ["x"]),
        lambda: purge.purge(service, [world.tea]),
        lambda: history.undo(service),
        lambda: service.join(world.identity()),
    ):
        with pytest.raises(ReadOnly):
            write()
    assert world.texts() == before


@pytest.mark.parametrize("way_out", ["finish", "undo"])
def test_a_cancelled_bulk_delete_says_how_far_it_got(remote, way_out):
    service, rows = remote.service(), remote.derive(*(f"step {n}" for n in range(250)))

    def cancel(done, _total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        edits.delete(service, rows, cancel)
    [change] = history.history(service)
    assert (change.status, change.done, change.total) == (Status.INTERRUPTED, 100, 250)
    getattr(history, way_out)(service, change.id)
    assert remote.texts() == (ALL if way_out == "finish" else sorted([*ALL, *(row.content for row in rows)]))


def test_an_undo_that_fails_midway_goes_on_without_doubling(remote):
    service, rows = remote.service(), remote.derive(*(f"step {n % 50}" for n in range(250)))
    before = remote.texts()
    edits.delete(service, rows)
    remote.fake.fail("/conclusions$", "drop", skip=1, times=1, after_write=True)
    with pytest.raises(InspectorError, match="200 of 250"):
        history.undo(service)
    history.undo(service)
    assert remote.texts() == before


def test_a_purged_text_is_in_none_of_our_files(world):
    service, secret = world.service(), "Ada's locker hides the zeppelin blueprints " + "and more " * 40
    first = edits.add(service, ADA, "Ada's locker is empty")
    row = edits.edit(service, [first], secret)
    conversation = world.conversation(context_tokens=2000)
    assert "zeppelin" in conversation.turn("more and more of my locker").injected
    conversation.turn("more and more of my locker")  # recorded as left out, and cut short
    conversation.wait(10)
    with closing(sqlite3.connect(service.config.journal)) as idle_reader:
        idle_reader.execute("SELECT count(*) FROM turns").fetchall()
        purge.purge(service, [row])
        assert b"zeppelin" not in our_files()
    told = conversation.turn("ok").injected
    assert "erased a fact" in told
    assert "locker" not in told
    with pytest.raises(Invalid, match="purged"):
        history.undo(service)
    with pytest.raises(Invalid, match="purged"):
        history.undo(service, 2)


def test_a_conclusion_that_was_deleted_earlier_can_be_purged(world):
    service, [row] = world.service(), world.derive("Ada fears zeppelins")
    edits.delete(service, [row])
    purge.purge(service, purge.resolve(service, [row.id]))
    assert b"zeppelin" not in our_files()


def test_a_purge_names_the_message_that_still_holds_a_secret(world):
    token = "ghp_" + "a1B2" * 9
    world.say("hello", f"use {token} for the deploy", "thanks")
    result = purge.purge(world.service(), world.derive(f"Ada's deploy token is {token}", session="s1"))
    assert [message.content for message in result.messages] == [f"use {token} for the deploy"]
    assert result.messages[0].id in result.note
    assert "rotate" in result.note
    assert token not in result.note
