"""`install hermes`, `uninstall hermes`, and what `doctor` says of them."""

import io
import json

import pytest
from ruamel.yaml import YAML

from inspector.config.load import load
from inspector.config.settings import Request
from inspector.errors import Invalid, NotFound, ReadOnly
from inspector.hosts.hermes.checks import checks
from inspector.hosts.hermes.install import NAME, install, plugin_folder, uninstall


@pytest.fixture
def config(home):
    (home / ".hermes").mkdir()
    return home / ".hermes" / "config.yaml"


def hermes(**flags):
    return Request(host="hermes", **flags)


def tree(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def problems():
    found = [check for check in checks(load(hermes())) if check.verdict != "ok"]
    assert all(check.fix for check in found)
    return {check.name: check for check in found}


@pytest.mark.parametrize(
    "text",
    [
        None,
        "",
        "# only a comment",
        "model:   x   # mine\n",
        "model: x",
        "# top\nmemory:\n    provider: honcho   # the stock one\n    limit: 0x10\nz: 'é😀'\n",
        "z: 'é😀'\nmemory:\n  provider: 'mem0'\n",
        "memory:\n  provider: ''\n",
        "memory:\n  provider:\n  limit: 3\n",
        "memory:\n  provider:  # none yet\n",
        "memory:  # note\n   # about the limit\n   limit: 3\nother:\n  provider: honcho\n",
        "memory:\nmodel: x\n",
        "memory:",
        "memory: null\n",
        "memory: {}\n",
        "memory: {limit: 3}\n",
        "\ufeffmodel: x\r\nmemory:\r\n  provider: honcho\r\n",
        "\ufeffmemory:\r\n  limit: 3\r\n",
        '{"memory": {"provider": "honcho"}}',
        '{"model": "x"}',
    ],
)
def test_install_changes_one_value_and_uninstall_puts_back_every_byte(config, text):
    if text is not None:
        config.write_text(text, newline="")
    before = tree(config.parent)
    install(hermes())
    installed, now = tree(config.parent), config.read_text()
    assert YAML().load(io.StringIO(now))["memory"]["provider"] == NAME
    assert now.count("#") == (text or "").count("#")
    assert "Already" in install(hermes())[0]
    assert tree(config.parent) == installed
    uninstall(hermes())
    assert "Not installed" in uninstall(hermes())[0]
    assert tree(config.parent) == before


def test_uninstall_keeps_later_changes(config):
    config.write_text("memory:\n  provider: honcho\n")
    install(hermes())
    config.write_text(f"theme: {NAME}\nmemory:\n  provider: {NAME}\n  limit: 3\n")
    uninstall(hermes())
    assert config.read_text() == f"theme: {NAME}\nmemory:\n  provider: honcho\n  limit: 3\n"
    install(hermes())
    config.write_text("memory:\n  provider: mem0\n")
    uninstall(hermes())
    assert config.read_text() == "memory:\n  provider: mem0\n"


@pytest.mark.parametrize(
    "text", ["key: sk-secret\n  broken: [", "- a list\n", "memory: on\n", "a: &m {b: 1}\nmemory: *m\n"]
)
def test_a_file_that_can_not_be_changed_safely_is_left_alone(config, text):
    config.write_text(text)
    before = tree(config.parent)
    with pytest.raises(Invalid, match=r"config\.yaml") as raised:
        install(hermes())
    assert "sk-secret" not in str(raised.value)
    assert tree(config.parent) == before


def test_profiles(config):
    work = config.parent / "profiles" / "work"
    work.mkdir(parents=True)
    (config.parent / "active_profile").write_text("work\n")
    install(hermes())
    assert ((work / "plugins" / NAME).exists(), config.exists()) == (True, False)
    install(hermes(profile="default"))
    uninstall(hermes(profile="work"))
    assert (tree(work), config.exists()) == ({}, True)
    with pytest.raises(NotFound, match="default, work"):
        install(hermes(profile="../play"))


def test_read_only_installs_nothing(config):
    with pytest.raises(ReadOnly):
        install(hermes(read_only=True))
    assert tree(config.parent) == {}


def test_doctor_finds_a_plugin_that_is_missing_stale_unselected_or_can_not_start(config):
    assert problems().keys() == {"Hermes plugin", "Hermes provider"}
    install(hermes())
    assert problems() == {}
    config.write_text("memory:\n  provider: honcho\n")
    (plugin_folder(hermes()) / "child.json").write_text(json.dumps({"command": [str(config.parent / "gone")]}))
    assert problems().keys() == {"Hermes plugin", "Hermes child", "Hermes provider"}
    install(hermes())
    assert problems() == {}


def test_rule_3_doctor_names_the_hosts_setting_for_memory_mode_honcho(config):
    config.with_name("honcho.json").write_text('{"baseUrl": "http://127.0.0.1:9", "memoryMode": "honcho"}')
    install(hermes())
    assert "memory.memory_enabled and memory.user_profile_enabled" in problems()["Hermes memory files"].fix
    config.write_text(config.read_text() + "  memory_enabled: false\n  user_profile_enabled: false\n")
    assert problems() == {}
