"""Browsing and changing memory."""

import threading
from dataclasses import replace

import pytest

from inspector.config.edit import set_values
from inspector.config.load import load
from inspector.config.settings import Request
from inspector.diagnose.demo import ADA
from inspector.journal.changes import Status
from inspector.model import Scope, Where
from inspector.service import edits, history, steps
from inspector.service.transfer.importer import open_offline
from inspector.service.transfer.reader import workspace_of
from tests.tui.driver import using

pytestmark = pytest.mark.anyio


def texts(service, contains):
    return sorted(row.content for row in service.conclusions(Where(contains=contains)))


async def find(user, typed):
    await user.press("3", "/")
    await user.type(typed)
    await user.press("enter")


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("GREEN tea", "2 of 26 conclusions"),
        ("level:ind", "1 of 26 conclusions"),
        ("~bicycles", "1 of 26 conclusions"),
        ("zebra", "No conclusion matches"),
        ("~zebra", "doesn't mean that it isn't stored"),
        ("older:soon", "'soon' is no age"),
    ],
)
async def test_conclusions_are_filtered(config, typed, shown):
    async with using(config) as user:
        await find(user, typed)
        assert user.sees(shown)


async def test_add_then_undo(config, service):
    async with using(config) as user:
        await user.press("3", "a", *"Hi q?", "enter")
        assert texts(service, "Hi q?") == ["Hi q?"] and user.sees("27 conclusions")
        await user.press("u", "enter")
        assert texts(service, "Hi q?") == [] and user.sees("26 conclusions")


@pytest.mark.parametrize(("keys", "changed"), [((), 2), (("tab", "space"), 1)])
async def test_an_edit_offers_to_take_the_copies_along(config, service, keys, changed):
    async with using(config) as user:
        await find(user, "cetirizine")
        await user.press("e")
        assert user.sees("Take 1 copy along, held by hermes")
        await user.type(" Daily.")
        await user.press(*keys, "ctrl+s")
    assert len(texts(service, "Daily.")) == changed


async def test_an_edit_in_the_users_editor(config, service, monkeypatch, tmp_path):
    editor = tmp_path / "editor"
    editor.write_text('#!/bin/sh\necho "Ada has two cats." > "$1"\n')
    editor.chmod(0o700)
    monkeypatch.setenv("VISUAL", str(editor))
    async with using(config) as user:
        await user.press("3", "E")
    assert texts(service, "cat") == ["Ada has two cats."]


async def test_typed_text_survives_a_conflict_and_a_stray_escape(config, service):
    async with using(config) as user:
        await user.press("3", "e")
        await user.type(" And a dog.")
        edits.delete(service, service.conclusions(Where(contains="Miso")))
        await user.press("enter")
        assert user.sees("changed or deleted meanwhile")
        await user.press("escape", "ctrl+q")
        assert user.sees("What you typed is not saved")
        await user.press("escape", "enter")
    assert texts(service, "dog") == ["Ada has a cat named Miso. And a dog."]


async def test_a_card_that_changed_meanwhile_is_shown_before_it_is_replaced(config, service):
    async with using(config) as user:
        await user.press("2", "e", "enter")
        await user.type("Lives in Lisbon")
        assert user.sees("5/40")
        edits.set_card(service, card := service.card(ADA), [*card.lines, "Plays chess"])
        await user.press("ctrl+s")
        assert user.sees("changed meanwhile") and user.sees("+ Plays chess")
        assert service.card(ADA).lines[-1] == "Plays chess"
        await user.press("ctrl+s")
        assert service.card(ADA).lines[-1] == "Lives in Lisbon"


async def test_a_full_card_warns_and_is_never_cut(config, service):
    edits.set_card(service, service.card(ADA), [f"Fact {n}" for n in range(40)])
    async with using(config) as user:
        assert user.sees("full: Honcho drops new lines · 40/40")
        await user.press("2", "e", "enter", "x", "ctrl+s")
        assert user.sees("The card has 41 lines")


async def test_a_pair_without_a_card_points_to_the_one_that_has_it(config):
    async with using(config) as user:
        await user.press("1", "j", "enter")
        assert user.app.desk.scope == Scope("hermes", "ada")
        assert user.sees("no card, but ada as seen by ada has") and user.sees("1 conclusion ")
        await user.press("2", "enter")
        assert user.sees("Ada Okafor")
        await user.press("1", "g", "j", "enter")
        assert user.sees("27 conclusions · by every observer")


async def test_bulk_delete_shows_count_and_sample_and_is_one_change(config, service):
    async with using(config) as user:
        await find(user, "step")
        await user.press("*", "d")
        assert user.sees("Delete 12 conclusions?") and user.sees("and 7 more")
        await user.press("ctrl+s")
        assert texts(service, "step") == []
        await user.press("u", "enter")
        assert user.sees("12 of 26 conclusions")


async def test_a_marked_range_is_copied_and_moved(config, service):
    async with using(config) as user:
        await user.press("3", "space", "v", "j", "v", "y")
        assert user.sees("3 marked") and len(user.app.clipboard.split()) == 3
        await user.press("m")
        await user.type("nobody")
        await user.press("enter")
        assert user.sees("has no peer 'nobody'")
        await user.press("ctrl+u")
        await user.type("hermes")
        await user.press("enter")
        assert service.scopes()[Scope("hermes", "ada")] == 4 and user.sees("23 conclusions")


async def test_a_cancelled_change_is_finished_from_the_history(config, service, monkeypatch):
    monkeypatch.setattr(steps, "LOCAL_BATCH", 5)
    go, remove = threading.Event(), steps._remove
    monkeypatch.setattr(steps, "_remove", lambda *arguments: go.wait(20) and remove(*arguments))
    async with using(config) as user:
        await find(user, "step")
        await user.press("*", "d")
        await user.pilot.press("ctrl+s")
        await user.until("0 of 12 · esc stops")
        await user.pilot.press("escape")
        go.set()
        await user.settle()
        assert history.history(service)[0].status is Status.INTERRUPTED
        await user.press("H")
        assert user.sees("5 of 12 done")
        await user.press("f", "enter")
        assert user.sees("12 of 12 done") and texts(service, "step") == []
        await user.press("u", "enter")
        assert len(texts(service, "step")) == 12


async def test_delete_by_a_pasted_id(config, service):
    [row] = service.conclusions(Where(contains="Miso"))
    async with using(config) as user:
        await user.press("D", "z", "enter")
        assert user.sees("has the id 'z'")
        await user.press("ctrl+u")
        await user.type(f" {row.id[:8]} ")
        await user.press("enter", "ctrl+s")
    assert texts(service, "Miso") == []


async def test_a_purge_leaves_no_trace_on_the_timeline(config):
    async with using(config) as user:
        await user.press("enter", "enter", "P", "ctrl+s", "enter")
        assert user.sees("[purged]") and not user.sees("near the river")


async def test_read_only_refuses_before_anything_is_typed(config):
    async with using(replace(config, request=replace(config.request, read_only=True))) as user:
        await user.press("3", "e")
        assert user.sees("read-only mode") and len(user.app.screen_stack) == 1


async def test_search_opens_the_conversation_around_a_hit(config):
    async with using(config) as user:
        await user.press("4", *"tea")
        assert user.sees("[ada · weekend] Lovely.")
        await user.press("enter", "enter")
        assert user.sees("Session weekend") and user.sees("Welcome back!")


async def test_review_keeps_the_best_deletes_and_dismisses(config, service):
    async with using(config) as user:
        await user.press("6", "b", "ctrl+s")
        assert len(texts(service, "green tea")) == 1
        await user.press("right")
        await user.press("right", "x", "r")
        assert user.sees("Nothing under contradictions")
        await user.press("right", "enter", "d", "ctrl+s", "escape")
        assert len(texts(service, "step")) == 11
        await user.press("d", "ctrl+s")
        assert texts(service, "step") == []


async def test_review_merges_by_editing(config, service):
    async with using(config) as user:
        await user.press("6", "e")
        await user.type(" A lot.")
        await user.press("enter")
    assert texts(service, "green tea") == ["Ada likes green tea. A lot."]


async def test_a_secret_is_masked_in_every_kind_of_finding(config, service):
    secret = "ghp_" + "a1B2" * 9
    for _ in range(2):
        edits.add(service, ADA, f"Ada's token is {secret}")
    async with using(config) as user:
        for key in ("6", "j", "b", "escape", "d", "escape", "enter", "escape", *["left"] * 4, "P"):
            await user.press(key)
            assert "a1B2" not in user.screen
        await user.press("ctrl+s")
        assert len(texts(service, "token")) == 1


async def test_an_export_replaces_a_file_only_when_asked_twice(config, tmp_path):
    (tmp_path / "demo.jsonl").write_text("mine")
    async with using(config) as user:
        await user.press("X", "enter")
        assert (tmp_path / "demo.jsonl").read_text() == "mine"
        await user.press("enter")
    assert workspace_of(tmp_path / "demo.jsonl") == "demo"


async def test_a_split_peer_is_joined_from_review(fake, home):
    facts = {"ada": "Ada likes tea.", "telegram-ada": "Ada owns a kayak."}
    fake.seed_conclusions("work", [{"observer": who, "observed": who, "content": text} for who, text in facts.items()])
    request = Request(url=fake.url, cwd=home)
    set_values(request, {"user_peer_aliases": {"42": "bo"}}, None)
    async with using(load(request)) as user:
        await user.press("6", "left", "enter")
        assert user.sees("about telegram-ada move to ada")
        await user.press("ctrl+s", "3")
        assert user.sees("Ada owns a kayak.") and user.sees("Ada likes tea.")
    assert load(request).settings.user_peer_aliases == {"42": "bo", "telegram-ada": "ada"}


async def test_an_export_says_how_to_change_it(config, tmp_path):
    (folder := tmp_path / "offline").mkdir()
    async with using(open_offline(config, tmp_path / "demo.jsonl", folder)) as user:
        await user.press("3", "d")
        assert user.sees("an export opens read-only") and not user.sees("--read-only")
