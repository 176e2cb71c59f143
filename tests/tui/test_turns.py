"""The timeline, and the way from a turn to its fix."""

import asyncio
from dataclasses import replace

import pytest

from inspector.diagnose.demo import ADA
from inspector.journal import Journal
from inspector.model import Kind, Layer, Line, Outcome, Turn, Where, stamp
from inspector.tui.panes.timeline_row import hops
from tests.stock.records import Claude
from tests.tui.driver import using

pytestmark = pytest.mark.anyio


def turn(number, prompt="", **fields):
    return Turn(
        **{"host": "claude", "session": "other", "turn": number, "prompt": prompt, "created_at": stamp()} | fields
    )


async def test_four_keys_lead_from_the_wrong_turn_to_a_corrected_one(script):
    config, turns = script
    async with using(config, size=(80, 24)) as user:
        await user.press("enter", "enter", "e", "ctrl+u")
        await user.type("Ada's home is in Lisbon.")
        await user.press("enter")
        following = await asyncio.to_thread(next, turns)
        [correction] = [line.text for line in following.lines if line.kind is Kind.CORRECTION]
        assert "Lisbon" in correction
        await user.until("✎ 1 correction")
        await user.press("enter")
        assert user.sees("Turn 6") and user.sees("Lisbon")


async def test_a_line_is_deleted_only_after_a_confirmation_that_shows_it(config, service):
    async with using(config) as user:
        await user.press("enter", "d")
        assert user.sees("Delete 1 conclusion?") and user.sees("home is in Porto")
        await user.press("enter")  # Cancel has the focus
        assert service.count(Where(contains="home is in Porto")) == 1
        await user.press("d", "right", "enter")
        assert service.count(Where(contains="home is in Porto")) == 0
        await user.press("enter", "enter")
        assert user.sees("This was deleted since")


async def test_a_card_line_is_traced_and_deleted(config, service):
    async with using(config) as user:
        await user.press("g", "enter", "j", "enter")
        assert user.sees("▶ Works as a structural engineer")
        await user.press("d", "ctrl+s")
    assert service.card(ADA).lines == ("Name: Ada Okafor", "Allergic to penicillin", "Prefers short answers")


async def test_escape_goes_back_step_by_step_and_never_quits(config):
    async with using(config) as user:
        await user.press("enter", "enter", "escape")
        assert user.sees("Still in the model's context")
        await user.press("w")
        assert user.sees("Turn 5, exactly")
        await user.press("escape", "escape", "escape")
        assert user.sees("5 Timeline") and user.app.is_running


async def test_new_turns_are_followed_until_the_user_looks_at_an_older_one(config):
    async with using(config) as user:
        Journal(config.journal).turns.save(turn(1, "first from elsewhere"))
        await user.until("claude · other · 7 turns · live")
        await user.press("k")
        Journal(config.journal).turns.save(turn(2, "second from elsewhere"))
        await user.until("hermes · relocation · 8 turns · paused")
        await user.press("s")
        assert user.sees("claude · other · 8 turns · live")


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("outcome:triv", "2 turns"),
        ("Host:Claude", "1 turn "),
        ("session:relocation dentist", "1 turn "),
        ("zebra", "No turn matches"),
        ("outcome:zebra", "An outcome is one of"),
    ],
)
async def test_the_timeline_is_filtered(config, service, typed, shown):
    service.journal.turns.save(turn(1, "dentist"))
    async with using(config) as user:
        await user.press("/")
        await user.type(typed)
        assert user.sees(shown)
        await user.press("escape")
        assert user.sees("7 turns")


async def test_a_long_timeline_is_read_as_it_is_scrolled(config, service):
    with service.journal.db.write():
        for number in range(1, 600):
            service.journal.turns.save(turn(number, f"prompt {number}."))
    async with using(config) as user:
        assert user.sees("prompt 599.")
        await user.press("g")
        assert user.sees("What did my doctor prescribe?")


async def test_the_timeline_works_with_no_backend(config, tmp_path):
    missing = replace(config, settings=replace(config.settings, store=str(tmp_path / "gone.db")))
    async with using(missing) as user:
        assert user.sees("There is no store")
        await user.press("enter")
        assert user.sees("home is in Porto")
    assert not (tmp_path / "gone.db").exists()


async def test_a_turn_of_another_workspace_is_fixed_there(remote, fake):
    [name] = fake.seed_conclusions("play", [{"observer": "bo", "observed": "bo", "content": "Bo is tall."}])
    where = {"server": remote.server, "workspace": "play", "observer": "bo", "observed": "bo"}
    Journal(remote.journal).turns.save(turn(1, lines=[Line(Kind.CONCLUSION, name, "Bo is tall.")], **where))
    async with using(remote) as user:
        await user.press("enter", "d", "ctrl+s")
        assert user.sees("play · bo as seen by bo") and user.sees("No conclusions here yet")


async def test_a_turn_of_another_server_is_not_explained_by_this_one(config, service):
    service.journal.turns.save(turn(1, server="http://elsewhere", workspace="demo"))
    async with using(config) as user:
        await user.press("W", "x", "enter")
        assert user.sees("This turn used http://elsewhere")


async def test_a_stock_plugins_transcript_is_followed_live(config, tmp_path):
    claude = Claude(tmp_path)  # the demo's home
    async with using(config) as user:
        claude.user("Which tea?")
        claude.hook(content=["[Honcho Memory for ada]: Relevant conclusions: likes oolong"])
        claude.turn("ok")
        await user.until("Which tea?")


async def test_a_stock_turn_is_shown_and_traced_to_its_conclusion(config, service):
    lines = [Line(Kind.TEXT, None, "Ada has a cat named Miso.")]
    service.journal.turns.save(turn(1, "my cat?", host="hermes", lines=lines, source="state.db"))
    async with using(config) as user:
        await user.press("enter")
        assert user.sees("a stock plugin's record") and user.sees("? unknown")
        await user.press("enter")
        assert user.sees("ada as seen by ada · explicit · session relocation")


async def test_a_stock_turn_counts_as_an_injection_without_being_opened(config, service):
    lines = [Line(Kind.TEXT, None, "Ada no longer uses vim.")]
    async with using(config) as user:
        service.journal.turns.save(turn(1, "my editor?", host="hermes", lines=lines, source="state.db"))
        await user.until(lambda: any("uses vim." in row and "injected ×1" in row for row in user.screen.splitlines()))


async def test_why_preview_cost_and_what_if(config, service):
    async with using(config) as user:
        await user.press("W")
        await user.type("bicycle")
        await user.press("enter")
        assert user.sees("Ranked low") and user.sees("Raise recall_limit")
        await user.press("escape", "c")
        assert user.sees("Dialectic calls  3")
        await user.press("escape", "p")
        await user.type("Do I ride a bicycle?")
        await user.press("enter")
        assert user.sees("Ada rides a bicycle to work.") and len(service.journal.turns.ids()) == 6
        await user.press("escape", "i")
        await user.type("recall_limt=1")
        await user.press("enter")
        assert user.sees("✗") and user.sees("recall_limit")
        await user.press("ctrl+u")
        await user.type("context_tokens=60")
        await user.press("enter")
        assert user.sees("With context_tokens=60") and user.sees("− Prefers short answers")


def test_a_hop_runs_from_the_turn_that_fired_to_the_turn_that_got_it():
    def got(fired_at):
        return Layer(Outcome.INJECTED, fired_at=fired_at)

    turns = [turn(1), turn(1, conversation="other"), turn(2, dialectic=got(1)), turn(3, dialectic=got(2)), turn(4)]
    numbered = [replace(each, id=n) for n, each in enumerate(turns)]
    assert list(hops(numbered).values()) == ["━━┓", "  ┃", "◀━┫", "◀━┛", ""]
