"""Starting, quitting, keys, themes, hosts and the mouse."""

import json
import os
import select
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from inspector.config import paths
from inspector.config.load import load
from inspector.config.settings import Request
from inspector.tui.keys import SECTIONS, spelled
from tests.tui.driver import PATIENCE, using

COMMAND = [sys.executable, "-m", "inspector"]
DOCS = Path(__file__).parents[2] / "docs" / "app.md"


@contextmanager
def terminal(*arguments):
    """The real command on a pseudo-terminal. Gives a function that types and waits for text; then `q` must end it."""
    ours, theirs = os.openpty()
    size = {"COLUMNS": "160", "LINES": "40"}
    process = subprocess.Popen(
        [*COMMAND, *arguments], stdin=theirs, stdout=theirs, stderr=theirs, env=os.environ | size
    )
    output = bytearray()

    def read_until(done):
        deadline = time.monotonic() + PATIENCE
        while not done():
            assert time.monotonic() < deadline, output[-2000:]
            if select.select([ours], [], [], 0.05)[0]:
                output.extend(os.read(ours, 65536))
        return output.decode(errors="replace")

    def wait_for(text, keys=""):
        os.write(ours, keys.encode())
        return read_until(lambda: text.encode() in output)

    try:
        yield wait_for
        os.write(ours, b"q")
        read_until(lambda: process.poll() is not None)
        assert process.returncode == 0
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


def test_with_nothing_set_up_the_demo_opens_and_leaves_nothing(home, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    with terminal() as wait_for:
        assert "honcho-inspector setup" in wait_for("Ada Okafor")
    assert not list(scratch.iterdir()) and not list(home.rglob("memory.db"))


def test_a_burst_of_keys_on_a_real_terminal(config, service):
    with terminal("--store", config.server) as wait_for:
        wait_for("Ada Okafor")
        wait_for("Added", "3aAda quite likes dates.\r")
    assert service.conclusions(limit=1)[0].content == "Ada quite likes dates."


def test_a_missing_store_is_an_error_and_not_the_demo(tmp_path):
    with terminal("--store", str(tmp_path / "gone.db")) as wait_for:
        assert "Demo" not in wait_for("There is no store")


def test_an_export_opens_offline(config, tmp_path):
    with terminal("--store", str(tmp_path / "demo.jsonl")) as wait_for:
        assert "offline and read-only" in wait_for("Ada Okafor")


def test_quitting_does_not_wait_for_a_hung_request(remote, fake):
    fake.fail("card", None, delay=600, skip=1)
    fake.seed_conclusions("work", [{"observer": "bo", "observed": "ada", "content": "So cards are read in a pool."}])
    with terminal("--url", fake.url) as wait_for:
        wait_for("Ada knows fact")


@pytest.mark.parametrize("arguments", [[], ["demo"]])
def test_no_terminal_is_a_one_line_error(arguments):
    ran = subprocess.run([*COMMAND, *arguments], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert (ran.returncode, ran.stdout, ran.stderr.count("\n")) == (1, "", 1)
    assert "needs a terminal" in ran.stderr


def test_the_demo_prints_its_turns_as_json():
    turns = json.loads(subprocess.check_output([*COMMAND, "demo", "--json"]))
    assert [turn["turn"] for turn in turns] == [0, 1, 2, 3, 4, 5]
    assert "Porto" in turns[-1]["injected"]


def test_the_key_table_in_the_docs_is_true():
    """UPDATE_DOCS=1 writes it."""
    keys, table = spelled({}), ""
    for heading, section in SECTIONS.items():
        table += f"\n### {heading}\n\n| keys | does | id |\n|---|---|---|\n"
        for name, key in section.items():
            table += f"| {' '.join(f'`{each}`' for each in keys[name])} | {key.does} | `{name}` |\n"
    head, mark, written = DOCS.read_text().partition("<!-- Generated from inspector/tui/keys.py -->\n")
    if os.environ.get("UPDATE_DOCS"):
        DOCS.write_text(head + mark + (written := table))
    assert written == table


@pytest.mark.anyio
async def test_keys_are_remapped_and_an_unknown_id_is_named(config):
    keys = {"edit": "ctrl+e", "conclusions": "C", "commands": "f1", "eddit": "x"}
    async with using(replace(config, settings=replace(config.settings, keys=keys))) as user:
        assert user.sees("keys.eddit")
        await user.press("C", "e", ":", "ctrl+p")
        assert user.sees("C Conclusions") and user.sees("ctrl+e edit") and len(user.app.screen_stack) == 1
        await user.press("ctrl+e")
        assert user.sees("ctrl+s save")


@pytest.mark.anyio
async def test_the_palette_runs_what_applies_here(config):
    async with using(config) as user:
        await user.press(":", *"cost")
        await user.until("Cost of this conversation")
        await user.press("enter")
        await user.until("Time blocked")


@pytest.mark.anyio
async def test_the_theme_is_kept(config):
    async with using(config) as user:
        await user.press("T")
    assert load(config.request).settings.theme == "inspector-light"


@pytest.mark.anyio
async def test_the_mouse_picks_tabs_rows_and_keys(config):
    async def click(text, times=1):
        y, line = next((y, line) for y, line in enumerate(user.screen.splitlines()) if text in line)
        await user.pilot.click(offset=(line.index(text) + 1, y), times=times)
        await user.settle()

    async with using(config) as user:
        await click("6 Review")
        await click("noise")
        assert user.sees("asking about step")
        await click("by hermes")
        assert user.sees("ada as seen by hermes")
        await click("Thanks!", times=2)
        assert user.sees("Turn 4")
        await click("esc back")
        assert user.sees("5 Timeline")


@pytest.mark.anyio
async def test_tab_goes_round_and_a_pane_fills_the_screen(config):
    async with using(config) as user:
        await user.press("tab", "tab", "tab", "+")
        assert user.sees("3 Conclusions") and not user.sees("5 Timeline")
        await user.press("escape")
        assert user.sees("5 Timeline")


@pytest.mark.anyio
async def test_the_host_is_switched_and_a_directory_routed(fake, home):
    for name in ("hermes", "claude", "client"):
        fake.seed_conclusions(name, [{"observer": "ada", "observed": "ada", "content": f"Held in {name}."}])
    request = Request(cwd=home)
    paths.config_file(request).parent.mkdir()
    block = '[hosts.{0}]\nbase_url = "{1}"\nworkspace = "{0}"\npeer_name = "ada"\n'
    paths.config_file(request).write_text(block.format("hermes", fake.url) + block.format("claude", fake.url))
    async with using(load(request)) as user:
        assert user.sees("follows hermes") and user.sees("Held in hermes.")
        await user.press("S")
        assert user.sees("Held in claude.")
        await user.press("O", "ctrl+t", "tab")
        await user.type("client")
        await user.press("enter")
        assert user.sees("Held in client.")
        await user.press("!")
        assert user.sees("✓ ok")
    assert load(request).route.kind == "directory"
