"""Several processes at once, and changes that meet what another left half done."""

import json

import pytest

from inspector.errors import Conflict, InspectorError
from inspector.journal.changes import Status
from inspector.service import edits, history, purge
from tests.faults.child import together
from tests.world import ADA, BICYCLE, PORTO, TEA

ALL = sorted([TEA, BICYCLE, PORTO])


def test_eight_writers_beside_a_reader(world):
    rows = world.derive(*(f"old {n}" for n in range(5)))
    writers = [
        *(("conclusions", "add", "ada", f"added {n}") for n in range(3)),
        *(("conclusions", "edit", row.id, f"edited {n}") for n, row in enumerate(rows[:3])),
        *(("conclusions", "delete", row.id, "--yes") for row in rows[3:]),
    ]
    *results, listed = together(world, *writers, ("conclusions", "list", "ada", "--json"))
    assert [result.code for result in results] == [0] * 8, results
    assert set(ALL) <= {row["content"] for row in json.loads(listed.out)}
    assert world.texts() == sorted([*ALL, *(f"{verb} {n}" for verb in ("added", "edited") for n in range(3))])
    assert [result.code for result in together(world, *[("undo",)] * 8)] == [0] * 8
    assert world.texts() == sorted([*ALL, *(row.content for row in rows)])


def test_one_of_several_edits_and_undos_of_the_same_thing_wins(world):
    results = together(world, *(("conclusions", "edit", world.porto.id, f"city {n}") for n in range(4)))
    [winner] = [n for n, result in enumerate(results) if result.code == 0]
    assert world.texts() == sorted([TEA, BICYCLE, f"city {winner}"])
    assert sorted(result.code for result in together(world, *[("undo", 1)] * 4)) == [0, 1, 1, 1]
    assert world.texts() == ALL


def test_what_was_deleted_twice_comes_back_once(world):
    service = world.service()
    edits.delete(service, [world.tea])
    with pytest.raises(Conflict):
        edits.move(service, [world.tea], "hermes", None)
    assert edits.delete(service, [world.tea, world.porto]).total == 1
    history.undo(service)
    history.undo(service)
    assert world.texts() == ALL


def test_a_bulk_change_shows_as_running_and_stops_no_add(world):
    seen = []

    def meanwhile(*_):
        edits.add(world.service("hermes"), ADA, "new")
        seen.extend(change.status for change in history.history(world.service()))

    edits.delete(world.service(), [world.tea], meanwhile)
    assert seen == [Status.DONE, Status.RUNNING]


@pytest.fixture
def half_edit(remote):
    """Porto and Lisbon are both stored. Gives the new row."""
    remote.fake.fail("/conclusions/", method="DELETE")
    with pytest.raises(InspectorError):
        edits.edit(remote.service(), [remote.porto], "Lisbon")
    remote.fake.heal()
    return remote.service().conclusions()[0]


def test_finishing_an_edit_whose_new_half_was_deleted_loses_nothing(remote, half_edit):
    edits.delete(remote.service(), [half_edit])
    history.finish(remote.service(), 1)
    assert remote.texts() == sorted([TEA, BICYCLE, "Lisbon"])


def test_finishing_an_edit_whose_new_half_was_purged_keeps_the_old(remote, half_edit):
    purge.purge(remote.service(), [half_edit])
    history.finish(remote.service(), 1)
    assert remote.texts() == ALL


def test_deleting_the_old_half_of_an_edit_by_hand_is_undone_once(remote, half_edit):
    edits.delete(remote.service(), [remote.porto])
    history.undo(remote.service())
    history.undo(remote.service())
    assert remote.texts() == ALL


def test_an_add_that_never_landed_does_not_claim_a_later_ones_row(remote):
    service = remote.service()
    remote.fake.fail("/conclusions$", "drop", times=1)
    with pytest.raises(InspectorError):
        edits.add(service, ADA, "new")
    edits.add(service, ADA, "new")
    history.undo(service, 1)
    assert remote.texts() == sorted([*ALL, "new"])


def test_a_turn_finds_its_own_lines_in_a_bulk_change(local):
    conversation, service = local.conversation(), local.service()
    assert PORTO in conversation.turn("Where is Porto?").injected
    lisbon = edits.edit(service, [local.porto], "Ada lives in Lisbon")
    edits.edit(service, [lisbon], "Ada lives in Faro")
    edits.delete(service, local.derive(*(f"step {n}" for n in range(1000))))
    fixes, _ = conversation.sources.changes(0, conversation.sources.sequence(), [])
    assert len(fixes) < 1000
    [correction] = conversation.turn("ok").lines
    assert correction.text == f'"{PORTO}" is wrong. It is now: "Ada lives in Faro"'
