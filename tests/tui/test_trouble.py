"""Servers that fail, answers out of order, and text that tries to act."""

import threading
from dataclasses import replace

import pytest

from inspector.config.load import load
from inspector.diagnose.demo import ADA
from inspector.model import Call, Kind, Layer, Line, Message, Outcome, Turn, stamp
from inspector.service import Service, edits, health
from tests.tui.driver import using

pytestmark = pytest.mark.anyio
HOSTILE = "[/x] [@click=app.quit]{q}[todo] :smile: \x1b[2J\x1b]0;x\x07 \u202e日本語"


@pytest.mark.parametrize("status", [401, 422, 503, "html"])
async def test_a_failing_listing_is_an_error_and_never_an_empty_list(remote, fake, status):
    fake.fail("conclusions/list", status)
    async with using(replace(remote, settings=replace(remote.settings, peer_name="ada"))) as user:
        assert user.sees("✗") and not user.sees("No conclusions")
        assert status == "html" or user.sees(str(status))
        fake.heal()
        await user.press("r")
        assert user.sees("Ada knows fact 2.")


async def test_a_server_that_is_down_is_said_so_and_found_again(remote, fake):
    fake.stop()
    async with using(remote, settle=False) as user:
        await user.until("✗ 127.0.0.1")
        fake.start()
        await user.until("Ada knows fact 2.")
        fake.stop()
        await user.until("✗ 127.0.0.1")


async def test_keys_work_while_the_server_hangs(remote, fake):
    fake.fail("", None, delay=60)
    async with using(remote, settle=False) as user:
        await user.until("Connecting…")
        await user.pilot.press("?")
        await user.until("To fix a wrong answer")
        fake.heal()
        await user.settle()


async def test_a_failed_save_keeps_the_text(remote, fake):
    async with using(remote) as user:
        await user.press("3", "e")
        await user.type(" Truly.")
        fake.fail("conclusions$", 422, "POST")
        await user.press("enter")
        assert user.sees("Your text is kept here")
        fake.heal()
        await user.press("enter")
        assert user.sees("Ada knows fact 2. Truly.") and user.sees("3 conclusions")


async def test_of_several_workspaces_the_user_picks_and_browsing_creates_nothing(remote, fake):
    fake.seed_conclusions("play", [{"observer": "bo", "observed": "bo", "content": "Bo is tall."}])
    before = fake.snapshot()
    async with using(remote) as user:
        assert user.sees("Pick a workspace") and not user.sees("✗")
        await user.press("1", "enter")
        assert user.sees("Bo is tall.")
        await user.press("G", "enter", "6", "4", "x")
    assert fake.snapshot() == before


async def test_an_unknown_workspace_is_an_error_with_the_others_to_pick(remote):
    async with using(load(replace(remote.request, workspace="wrok"))) as user:
        assert user.sees("has no workspace 'wrok'")
        await user.press("1", "enter")
        assert user.sees("Ada knows fact 2.")


async def test_a_backlog_that_does_not_move_names_the_deriver(remote, fake, monkeypatch):
    fake.queue["pending"] = 12
    async with using(remote) as user:
        await user.until("The backlog of 12 is not moving")
        assert user.sees("deriver 12 queued") and not user.sees("! The backlog")
        monkeypatch.setattr(health, "PATIENCE", 0)
        await user.until("! The backlog of 12 is not moving after")


async def test_what_the_deriver_learns_shows_by_itself(remote, fake):
    async with using(remote) as user:
        await user.until("deriver 0 queued")
        fake.seed_conclusions("work", [{"observer": "ada", "observed": "ada", "content": "Ada is new here."}])
        fake.queue["completed"] = 1
        await user.until("Ada is new here.")


async def test_all_levels_answer_side_by_side_with_their_likely_evidence(remote, fake):
    fake.answer = "Ada knows fact 1."
    async with using(remote, size=(200, 50)) as user:
        await user.press("7", "x", *["ctrl+t"] * 4, "enter")
        rows = user.screen.splitlines()
        assert any("minimal ·" in row and "max ·" in row for row in rows)
        assert any(row.count("likely from") == 5 for row in rows)


async def test_an_answer_an_empty_one_a_refusal_and_a_cancel_all_differ(remote, fake):
    async with using(remote, size=(160, 50)) as user:
        await user.press("7", "x", "ctrl+t", "enter")
        assert user.sees("A fixed answer.") and user.sees("medium ·")
        fake.answer = None
        await user.press("enter")
        assert user.sees("had nothing to say")
        fake.fail("chat", 401, times=1)
        await user.press("enter")
        assert user.sees("401")
        fake.answer = "Too late."
        fake.fail("chat", None, delay=60)
        await user.pilot.press("enter")
        await user.until("Thinking")
        await user.pilot.press("escape")
        fake.heal()
        await user.settle()
        assert user.sees("Cancelled") and not user.sees("Too late.")


async def test_an_old_answer_that_arrives_last_is_dropped(config, monkeypatch):
    asked, release, search = threading.Event(), threading.Event(), Service.search

    def slow_for_tea(self, query, *rest):
        if query == "tea":
            asked.set()
            release.wait(20)
        return search(self, query, *rest)

    monkeypatch.setattr(Service, "search", slow_for_tea)
    async with using(config) as user:
        await user.press("4")
        await user.pilot.press(*"tea")
        await user.until(asked.is_set)
        await user.pilot.press("ctrl+u", *"Typst")
        await user.until("[ada · bridge]")
        release.set()
        await user.settle()
        assert user.sees("[ada · bridge]") and not user.sees("[ada · weekend]")


async def test_a_broken_journal_is_an_error_beside_working_panes(config, tmp_path):
    (broken := tmp_path / "broken.db").write_text("This is no database." * 100)
    async with using(replace(config, journal=broken), settle=False) as user:
        await user.until("Can't use the journal")
        await user.until("Ada has a cat named Miso.")


async def test_hostile_text_shows_as_text_everywhere(config, service):
    edits.set_card(service, service.card(ADA), [HOSTILE])
    edits.add(service, ADA, HOSTILE + " long" * 12_000)
    row = [edits.add(service, ADA, HOSTILE) for _ in range(3)][-1]
    service.backend.add_messages("health", [Message("", "health", "ada", HOSTILE)])
    layer, line = Layer(Outcome.ERROR, HOSTILE), Line(Kind.CONCLUSION, row.id, HOSTILE)
    call = Call(HOSTILE, Outcome.ERROR, HOSTILE)
    turn = Turn(HOSTILE, HOSTILE, 1, HOSTILE, HOSTILE, 9, 1, layer, layer, call, [line], [line], stamp())
    turn.server, turn.workspace = service.place
    service.journal.turns.save(turn)
    tour = [
        "enter", "w", "escape", "enter", "e", "escape", "d", "escape", "escape", "escape", "c", "escape",
        "W", HOSTILE, "enter", "escape", "p", HOSTILE, "enter", "escape", "i", HOSTILE, "enter", "escape",
        "2", "e", "escape", "3", "j", "j", "enter", "escape", "e", "escape", "/", HOSTILE[:24], "enter",
        "4", "smile todo", "enter", "enter", "escape", "6", "enter", "escape", "7", HOSTILE, "enter", "escape",
        "H", "u", "escape", "escape",
    ]  # fmt: skip
    async with using(config) as user:
        for step in tour:
            await (user.type if " " in step else user.press)(step)
            assert step == "p" or user.sees("[/x] [@click=app"), user.screen
            assert not {"\x1b", "\x07", "\u202e", "😄"} & set(user.screen), step
        user.app.desk.say(f"{HOSTILE} toast")
        await user.until("toast")
        assert "\x1b" not in user.screen
        await user.press("3", "e", "!", "enter")
    assert HOSTILE + "!" in [each.content for each in service.conclusions()]
