import json
import shlex
import subprocess
from pathlib import Path

import pytest

from inspector.config.load import load
from inspector.config.settings import Request
from inspector.errors import Invalid
from inspector.hosts.claude.checks import checks
from inspector.hosts.claude.hook import EVENTS
from inspector.hosts.claude.install import install, uninstall
from tests.claude.host import PROGRAM

THEIRS = {
    "model": "opus é \ud83d",
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say 'done"}, {"type": "prompt", "prompt": "?"}]}]},
    "statusLine": {"type": "command", "command": "honcho-inspector statusline | cut -c1-40"},
}
SERVERS = {"projects": {"/shop": {}}, "mcpServers": {"other": {"command": "other"}}}


def write(path, data):
    path.parent.mkdir(exist_ok=True)
    path.write_text(data if isinstance(data, str) else json.dumps(data))


def read(path):
    return json.loads(path.read_text())


def problems(home):
    found = list(checks(load(Request(host="claude", cwd=home, workspace="shop"))))
    assert all(check.fix for check in found if check.verdict != "ok")
    return {check.name.removeprefix("Claude Code "): check.verdict for check in found if check.verdict != "ok"}


@pytest.fixture
def settings(home):
    return home / ".claude" / "settings.json"


def test_everything_else_is_kept_and_uninstall_restores_it(home, settings):
    write(settings, "\ufeff" + json.dumps(THEIRS, indent=1).replace("\n", "\r\n"))
    write(home / ".claude.json", SERVERS)
    assert any("yours stays" in line for line in install(Request(), None))
    installed = read(settings)
    assert installed["statusLine"] == THEIRS["statusLine"] and installed["hooks"].keys() == {*EVENTS}
    assert read(home / ".claude.json")["mcpServers"]["honcho-inspector"]["command"] == PROGRAM

    assert install(Request(), None)[-1] == "It was installed already." and read(settings) == installed
    uninstall(Request(), None)
    assert (read(settings), read(home / ".claude.json")) == (THEIRS, SERVERS)
    assert uninstall(Request(), None)[0].startswith("Nothing to remove")


def test_the_command_carries_its_flags_over_and_replaces_an_older_install(home, settings):
    install(Request(), None)
    write(settings, settings.read_text().replace(PROGRAM, "/moved/honcho-inspector"))
    assert problems(home) == {"hooks": "fail"}
    flags = ["--store", "my store.db", "-w", "shop", "--read-only"]
    subprocess.run([PROGRAM, *flags, "install", "claude"], cwd=home, check=True, capture_output=True)
    words = [PROGRAM, "--store", str(home / "my store.db"), "--workspace", "shop", "--read-only"]
    [group] = read(settings)["hooks"]["Stop"]
    assert shlex.split(group["hooks"][0]["command"]) == [*words, "hook"]
    assert shlex.split(read(settings)["statusLine"]["command"]) == [*words, "statusline"]
    assert read(home / ".claude.json")["mcpServers"]["honcho-inspector"]["args"] == [*words[1:], "mcp"]
    assert problems(home) == {}


def test_a_project_install_touches_only_the_project_and_hides_no_status_line(home, settings):
    write(settings, THEIRS)
    project = home / "shop"
    project.mkdir()
    install(Request(cwd=project), Path())
    assert read(project / ".claude" / "settings.local.json").keys() == {"hooks"}
    assert "honcho-inspector" in read(project / ".mcp.json")["mcpServers"]
    assert read(settings) == THEIRS and not (home / ".claude.json").exists()
    assert problems(project) == {} and problems(home)["hooks"] == "fail"
    uninstall(Request(cwd=project), Path())
    assert not [path for path in project.rglob("*") if path.is_file()]


def test_claude_config_dir_moves_both_files(home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "work"))
    install(Request(), None)
    assert {path.name for path in (home / "work").iterdir()} == {"settings.json", ".claude.json"}


@pytest.mark.parametrize("name", [".claude/settings.json", ".claude.json"])
@pytest.mark.parametrize("text", ['{"a": 1,}', "[1]", '{"hooks": {"Stop": 1}}', '{"mcpServers": "x"}'])
def test_a_broken_file_is_an_error_and_nothing_is_written(home, name, text):
    write(home / name, text)
    for change in (install, uninstall):
        with pytest.raises(Invalid, match=name):
            change(Request(), None)
    assert [path.read_text() for path in home.rglob("*") if path.is_file()] == [text]
    assert problems(home) == {"settings": "fail"}


def test_a_login_in_the_url_is_not_written(settings):
    with pytest.raises(Invalid, match="login"):
        install(Request(url="http://ada:not-real@127.0.0.1:1"), None)
    assert not settings.exists()


@pytest.mark.parametrize("on", [True, False])
def test_the_official_plugin_is_pointed_out(home, settings, on):
    write(settings, {"enabledPlugins": {"honcho@honcho": on, "honcho-dev@honcho": True}})
    assert any("official Honcho plugin" in line for line in install(Request(), None)) == on
    assert problems(home) == ({"Official Honcho plugin": "warn"} if on else {})


def test_doctor_sees_hooks_that_are_switched_off(home, settings):
    write(settings, {"disableAllHooks": True})
    install(Request(), None)
    assert problems(home) == {"hooks": "fail"}


def test_doctor_names_settings_that_a_hook_cannot_honour(home):
    install(Request(), None)
    write(home / "inspector" / "config.toml", 'context_tokens = 9000\nmemory_mode = "honcho"')
    assert problems(home) == {"Claude Code's limits": "warn", "Claude Code's own memory": "warn"}
