"""Keys in a burst, keys from other tools, and keys at random."""

import os
import random
import string

import pytest

from inspector.model import Where
from inspector.service import Service
from inspector.service.history import history
from inspector.tui import keyboard
from inspector.tui.dialogs.form import Form
from inspector.tui.keys import SECTIONS, spelled
from tests.tui.driver import using

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
def on_a_slow_machine_too(monkeypatch):
    monkeypatch.setattr(keyboard, "MOMENT", 10)


def texts(service):
    return sorted(row.content for row in service.conclusions(Where("ada")))


async def test_the_whole_fix_in_one_burst(config, service):
    async with using(config) as user:
        user.burst("enter", "enter", "e", "ctrl+u", "quad: Ada dwells in Lisbon.", "enter", "3/dwells", "enter")
        await user.settle()
        assert user.sees("1 of 26") and "quad: Ada dwells in Lisbon." in texts(service)


async def test_a_bulk_delete_in_one_burst_takes_only_what_matches(config, service):
    before = texts(service)
    async with using(config) as user:
        user.burst("3/step", "enter", "*d", "ctrl+s")
        await user.settle()
    assert texts(service) == [text for text in before if "step" not in text] != before


async def test_a_filter_that_is_refused_matches_nothing(config):
    async with using(config) as user:
        user.burst("3/older:soon", "enter", "*d")
        await user.settle()
        assert user.sees("is no age") and len(user.app.screen_stack) == 1


async def test_two_deletes_in_one_burst_take_two_rows(config, service):
    before = texts(service)
    async with using(config) as user:
        user.burst("3d", "ctrl+s", "d", "ctrl+s")
        await user.settle()
    assert len(texts(service)) <= len(before) - 2


async def test_text_for_an_editor_that_does_not_open_is_no_command(config, service):
    before = texts(service)
    async with using(config) as user:
        user.burst("3/zzz", "enter", "e", "a bad idea", "enter")
        await user.settle()
        assert len(user.app.screen_stack) == 1 and texts(service) == before


async def test_text_is_kept_for_a_slow_editor_and_esc_does_not_wait(remote, fake, monkeypatch):
    async with using(remote) as user:
        await user.press("p")
        await user.type("Ada knows fact 1")
        await user.press("enter", "tab")
        monkeypatch.setattr(keyboard, "MOMENT", 0.05)
        fake.fail("/conclusions/list", None, delay=0.5)
        user.burst("e", " quite")
        await user.until(". quite")
        await user.press("escape", "escape", "escape")
        fake.fail("/conclusions/list", None, delay=600)
        user.burst("e", "quit", "escape", "escape", "2")
        await user.until("┏━ 2 Card")
        assert not any("quite" in text for text in texts(Service.open(remote)))


async def test_the_palette_knows_the_short_names(config):
    async with using(config) as user:
        user.burst(":peers", "enter")
        await user.until("┏━ 1 Workspaces")
        user.burst("H:search", "enter", "tea", "enter", "enter")
        await user.until("╭─ Session")
        user.burst(":q", "enter")
        await user.until(lambda: user.app.return_code == 0)


async def test_jump_mode_leaves_a_field_and_a_page(config):
    async with using(config) as user:
        user.burst("7", "ctrl+o", "5", "enter", "ctrl+o", "2")
        await user.settle()
        assert user.sees("┏━ 2 Card")


async def test_n_goes_round_the_matches_of_a_conversation(config):
    async with using(config) as user:
        user.burst("4tea", "enter", "enter")
        await user.settle()
        rows = user.app.screen.rows
        for key in "nnN":
            await user.press(key)
            assert "tea" in rows.current.content
        assert not all("tea" in said.content for said in rows.items)
        await user.press("enter")
        assert user.sees("likely from this message") and user.sees("green tea")


async def test_a_range_follows_the_cursor_until_it_is_ended(config):
    async with using(config) as user:
        user.burst("3vjjjkvj")
        await user.settle()
        assert user.sees("3 marked")


async def test_w_shows_the_reasons_under_the_timeline(config):
    async with using(config, size=(80, 24)) as user:
        assert not user.sees("base       ✓ injected")
        await user.press("w")
        assert user.sees("base       ✓ injected")


@pytest.mark.parametrize("seed", range(int(os.environ.get("MONKEYS", "1"))))
async def test_a_monkey_breaks_nothing_and_changes_nothing_unconfirmed(config, service, seed, monkeypatch, tmp_path):
    dice, saves, save = random.Random(seed), [], Form.action_save
    monkeypatch.setattr(keyboard, "MOMENT", 0.1)
    monkeypatch.setattr(Form, "action_save", lambda form: (saves.append(form), save(form)))
    monkeypatch.setattr("textual.app.App.exit", lambda *_: None)
    monkeypatch.setenv("VISUAL", "true")
    monkeypatch.chdir(tmp_path)
    names = [*section for section in SECTIONS.values() if section]
    keys = [spelled({})[name][0].replace("esc", "escape") for name in names if name not in ("route", "export")]
    keys += [*string.ascii_lowercase, *["enter"] * 10, *["escape"] * 14]
    named = {"space": " ", "tab": "\t", "shift+tab": "\x1b[Z", "left": "\x1b[D", "right": "\x1b[C"}
    named |= {f"ctrl+{letter}": chr(n) for n, letter in enumerate(string.ascii_lowercase, 1)}
    async with using(config) as user:
        for _ in range(60):
            user.burst(*(named.get(key, key) for key in dice.choices(keys, k=dice.randint(1, 9))))
            if dice.random() < 0.15:
                await user.pilot.resize_terminal(dice.randint(20, 200), dice.randint(6, 50))
            await user.until(lambda: not user.app.keyboard.busy)
            if dice.random() < 0.4:
                spot = dice.randrange(user.app.size.width), dice.randrange(user.app.size.height)
                await user.pilot.click(offset=spot, times=dice.randint(1, 2))
        await user.settle()
    assert len(history(service, 1000)) <= len(saves)
