"""SIGKILL before every commit and every writing request."""

import signal
import sqlite3
from contextlib import closing
from itertools import count

import pytest

from inspector.database import Database
from inspector.journal.schema import APPLICATION_ID, MIGRATIONS
from inspector.service import edits
from tests.faults.child import run
from tests.world import ADA, our_files


def deaths(world, prepare, **options):
    """Run `prepare`'s command again and again, killed one step later each time. Yields any change that it began."""
    for step in count():
        command = prepare(step)
        before = [change["id"] for change in world.json("history", "--limit", 1)]
        result = run(world, *command, die_at=step, **options)
        if result.code != -signal.SIGKILL:
            assert (result.code, step > 2) == (0, True), result.err
            return
        yield step, next((change for change in world.json("history", "--limit", 1) if [change["id"]] != before), None)


def about(world, step):
    return [text.split()[0] for text in world.texts() if text.endswith(f" {step}")]


@pytest.mark.parametrize("way_out", ["finish", "undo", "again"])
def test_a_killed_edit(world, way_out):
    commands = []

    def prepare(step):
        commands.append(("conclusions", "edit", world.derive(f"old {step}")[0].id, f"new {step}"))
        return commands[-1]

    for step, change in deaths(world, prepare):
        if not change:
            assert about(world, step) == ["old"]
            continue
        stage = change["steps"][0]["stage"]
        held = {"planned": ["old"], "creating": ["old"], "done": ["new"]}.get(stage, ["new", "old"])
        assert (change["status"], about(world, step)) == ("interrupted", held)
        if way_out == "again":
            assert world.run(*commands[-1]).exit_code == (stage == "done")
            assert about(world, step) == ["new"]
            world.json("undo")
        else:
            world.json(way_out, change["id"])
        assert about(world, step) == ["new" if way_out == "finish" else "old"]


@pytest.mark.parametrize("way_out", ["finish", "undo", "again"])
def test_a_killed_bulk_delete(world, way_out):
    def command(step):
        return "conclusions", "delete", "--about", "ada", "--contains", f"<{step}>", "--yes"

    def prepare(step):
        world.derive(*(f"{name} <{step}> {step}" for name in "abc"))
        return command(step)

    for step, change in deaths(world, prepare):
        if not change:
            assert about(world, step) == [*"abc"]
            continue
        assert (change["status"], change["done"], change["total"]) == ("interrupted", 3 - len(about(world, step)), 3)
        if way_out != "again":
            world.json(way_out, change["id"])
        else:
            if about(world, step):
                world.json(*command(step))
                assert about(world, step) == []
                world.json("undo")
            world.run("undo", change["id"])
        assert about(world, step) == ([] if way_out == "finish" else [*"abc"])


def test_a_killed_undo(world):
    def prepare(step):
        edits.edit(world.service(), world.derive(f"old {step}"), f"new {step}")
        return ("undo",)

    for step, _ in deaths(world, prepare):
        assert about(world, step)
        world.json("undo")
        assert about(world, step) == ["old"]
        assert [change["status"] for change in world.json("history", "--limit", 2)] == ["done", "undone"]


def test_a_killed_card_change(world):
    def prepare(step):
        world.set_card("old")
        path = world.service().config.journal.with_name("card.txt")
        path.parent.mkdir(exist_ok=True)
        path.write_text("new")
        return "card", "ada", "--set", path

    for _, change in deaths(world, prepare):
        assert world.json("card", "ada")["lines"] == ["new" if change and change["done"] else "old"]
        if change:
            world.json("finish", change["id"])
            assert world.json("card", "ada")["lines"] == ["new"]


@pytest.mark.parametrize("way_out", ["finish", "again"])
def test_a_killed_purge_never_counts_as_done(world, way_out):
    commands = []

    def prepare(step):
        row = edits.add(world.service(), ADA, f"Ada hides zeppelin{step}x")
        commands.append(("conclusions", "delete", row.id, "--purge", "--yes"))
        return commands[-1]

    for step, change in deaths(world, prepare):
        assert not change or change["status"] == "interrupted"
        world.json(*(("finish", change["id"]) if change and way_out == "finish" else commands[-1]))
        assert f"zeppelin{step}x".encode() not in our_files()
        assert not any("zeppelin" in text or "purged" in text for text in world.texts())


@pytest.mark.parametrize("version", range(len(MIGRATIONS)))
def test_a_killed_migration_is_all_or_nothing(local, version):
    journal = local.service().config.journal
    if version:
        Database(journal, "journal", APPLICATION_ID, MIGRATIONS[:version]).run(
            "INSERT INTO notes VALUES (1, 'topic', 'key', 0, '7')"
        )
    for step in count():
        result = run(local, "history", die_at=step, steps=("CREATE TABLE", "ALTER", "PRAGMA user_", "COMMIT"))
        with closing(sqlite3.connect(journal)) as connection:
            [(now,)] = connection.execute("PRAGMA user_version")
        if result.code != -signal.SIGKILL:
            break
        assert now == version
    assert (result.code, now, step > 1) == (0, len(MIGRATIONS), True)
    assert local.service().journal.notes("topic").get("key") == (7 if version else None)


def test_a_killed_first_import_leaves_a_store_that_opens(local, tmp_path):
    local.json("export", export := tmp_path / "shop.jsonl")
    other = type(local)({"store": tmp_path / "new.db"})
    for step in count():
        if run(other, "import", export, die_at=step, steps=("CREATE VIRTUAL", "COMMIT")).code != -signal.SIGKILL:
            break
        assert other.texts() in ([], local.texts())
    assert (other.texts(), step > 1) == (local.texts(), True)
