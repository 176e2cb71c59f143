"""A store or a journal that is full, locked, damaged or too new."""

import random
import resource
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from inspector.errors import InspectorError
from inspector.journal import Journal
from inspector.service import Service, edits
from tests.faults.child import run
from tests.world import BICYCLE, PORTO, TEA

ALL = sorted([TEA, BICYCLE, PORTO])
READS = [("history",), ("turns",), ("status",), ("doctor",), ("why", "tea"), ("review", "returned", "ada")]


def sql(path, statement):
    with closing(sqlite3.connect(path, autocommit=True)) as connection:
        connection.execute(statement)


def test_a_disk_that_fills_at_any_point_of_an_edit(world):
    codes = set()
    for step, room in enumerate(range(4_000, 260_000, 16_000)):
        old, new = f"old {step}", f"new {step} " + "x" * 9000
        [row] = world.derive(old)
        world.json("history")
        for path in world.service().config.journal.parent.glob("*.db"):
            sql(path, "PRAGMA wal_checkpoint(TRUNCATE)")  # so that it is this edit's writes that pass the limit
        result = run(world, "conclusions", "edit", row.id, new, limits=[(resource.RLIMIT_FSIZE, room)])
        codes.add(result.code)
        assert len(result.err.splitlines()) == result.code
        if "Nothing was changed" in result.err:
            assert new not in world.texts()
        for change in world.json("history", "--limit", 1):
            if change["status"] == "interrupted":
                world.json("finish", change["id"])
        assert sum(text in (old, new) for text in world.texts()) == 1
    assert codes == {0, 1}


def test_a_delete_whose_record_could_not_be_closed_can_be_undone(remote):
    config = remote.service().config
    service = Service(config, journal=Journal(config.journal, wait=0.01))
    send, find = service.backend.delete_conclusions, service.backend.find
    with closing(sqlite3.connect(config.journal.parent.mkdir(exist_ok=True) or config.journal)) as other:

        def delete_then_lock(ids):
            send(ids)
            other.execute("BEGIN IMMEDIATE")
            service.backend.find = lambda ids: other.rollback() or remote.fake.stop() or find(ids)

        service.backend.delete_conclusions = delete_then_lock
        with pytest.raises(InspectorError) as failure:
            edits.delete(service, [remote.tea])
    assert "Nothing was changed" not in str(failure.value)
    remote.fake.start()
    remote.json("undo")
    assert remote.texts() == ALL


SPOILERS = {
    "not a database": lambda path: path.write_bytes(b"SQLite format 3\0" + b"junk" * 2000),
    "cut off": lambda path: path.write_bytes(path.read_bytes()[:6000]),
    "newer": lambda path: sql(path, "PRAGMA user_version = 99"),
    "another program's": lambda path: sql(path, "PRAGMA application_id = 1"),
    # Permissions don't bind root, but this byte of the header makes SQLite refuse to write.
    "read-only": lambda path: path.write_bytes((data := path.read_bytes())[:18] + b"\3" + data[19:]),
}


def spoil(path, how):
    sql(path, "PRAGMA wal_checkpoint(TRUNCATE)")
    copy = Path(shutil.copy(path, path.with_name("copy")))
    how(copy)
    for each in path.parent.glob(f"{path.name}*"):
        each.unlink()
    copy.rename(path)


@pytest.mark.parametrize("how", SPOILERS)
def test_with_an_unusable_journal_memory_is_read_and_recalled_but_not_changed(world, how):
    world.json("history")
    spoil(journal := world.service().config.journal, SPOILERS[how])
    before = journal.read_bytes()
    result = world.run("conclusions", "delete", world.tea.id, "--yes")
    assert (result.exit_code, result.stdout, len(result.stderr.splitlines())) == (1, "", 1)
    assert str(journal) in result.stderr
    assert len(world.json("conclusions", "list", "ada")) == 3
    assert {world.run(*command).exit_code for command in READS} <= {0, 1}
    turn = world.conversation().turn("Is green tea good?")
    assert TEA in turn.injected
    assert "can't keep its records" in turn.notice
    world.say("Is green tea good?")
    assert world.run("replay", "s1", "--peer", "ada").exit_code == 1
    assert journal.read_bytes() == before


@pytest.mark.parametrize("how", SPOILERS)
def test_an_unusable_store_is_named_and_left_alone(local, how):
    spoil(store := local.where["store"], SPOILERS[how])
    before = store.read_bytes()
    result = local.run("conclusions", "edit", local.tea.id, "new")
    assert (result.exit_code, result.stdout, len(result.stderr.splitlines())) == (1, "", 1)
    assert str(store) in result.stderr
    assert local.run("conclusions", "list", "ada").exit_code == (how != "read-only")
    assert store.read_bytes() == before


@pytest.mark.parametrize("table", ["turns", "steps", "notes"])
@pytest.mark.parametrize("record", ["substr(record, 9)", "'{}'", "'[1]'"])
def test_damage_inside_a_record_shows_no_traceback_and_costs_no_turn(local, table, record):
    local.conversation().turn("Where is Porto?")
    local.close()
    edits.delete(local.service(), [local.porto])
    sql(local.service().config.journal, f"UPDATE {table} SET record = {record}")
    assert {local.run(*command).exit_code for command in [*READS, ("undo",)]} == {0, 1}
    assert TEA in local.conversation().turn("Is green tea good?").injected


def test_random_damage_shows_no_traceback(local):
    local.say("I drink green tea")
    local.set_card("Name: Ada")
    local.json("replay", "s1", "--peer", "ada")
    local.json("conclusions", "edit", local.porto.id, "Lisbon")
    dice, codes = random.Random(0), set()
    for path in (local.where["store"], local.service().config.journal):
        sql(path, "PRAGMA wal_checkpoint(TRUNCATE)")
        whole = path.read_bytes()
        used = [at for at, byte in enumerate(whole) if byte and at > 8192]
        for _ in range(25):
            data = bytearray(whole)
            for at in dice.sample(used, 12):
                data[at] = dice.randrange(128)
            spoil(path, lambda copy, data=data: copy.write_bytes(data))
            for command in [
                *READS,
                ("conclusions", "list", "ada"),
                ("search", "tea"),
                ("card", "ada"),
                ("messages", "s1"),
            ]:
                codes.add(local.run(*command).exit_code)
            for each in path.parent.glob(f"{path.name}*"):
                each.unlink()
            path.write_bytes(whole)
    assert codes == {0, 1}
