"""When the server, the child, the settings or the journal fail, the turn goes on and the user is told once."""

import json
import os
import signal
import sqlite3
import sys
from contextlib import closing

from inspector.hosts.hermes.checks import checks
from tests.hermes.conftest import BIKE, TEA, until
from tests.world import our_files

SECRET = "ghp_" + "a1B2" * 9
ASK = "Which tea do I like?"
CALLS = {
    "honcho_profile": {},
    "honcho_search": {"query": "tea"},
    "honcho_reasoning": {"query": "Tea?"},
    "honcho_context": {},
    "honcho_conclude": {"list": True},
}


def news(agent):
    return [warning.partition(":")[0] for warning in agent.warnings]


def set_command(world, *command):
    path = world.plugin / "child.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"command": command}))


def test_an_outage_is_announced_once_and_loses_nothing(world):
    agent = world.agent()
    agent.say("ok")
    world.stored(2)
    world.fake.stop()
    assert [agent.say(ASK).prompt for _ in range(2)] == [ASK, ASK]
    assert all("connect" in agent.use(tool, **arguments)["error"] for tool, arguments in CALLS.items())
    world.fake.start()
    assert TEA in agent.say(ASK).prompt
    assert news(agent) == ["Memory is unavailable", "Memory is available again."]
    assert [turn["notice"] for turn in world.turns() if turn["notice"]] == agent.warnings
    assert "connect" in world.turns()[2]["base"]["reason"]
    assert len(world.stored(18)) == 18


def test_a_failure_that_only_hits_saving_is_told_once_and_so_is_its_end(world):
    world.fake.fail("/messages$", 429, headers={"Retry-After": 600})
    agent = world.agent()
    agent.say(ASK)
    until(lambda: world.service.journal.outbox.backlog().error)
    agent.say(ASK)
    agent.say(ASK)
    world.fake.heal()
    world.cli("outbox", "--send")
    agent.say(ASK)
    assert news(agent) == ["Messages wait to be saved", "Messages are saved again."]
    assert [turn["notice"] for turn in world.turns() if turn["notice"]] == agent.warnings


def test_a_gateways_chat_is_told_too_but_is_shown_no_address(world):
    world.fake.stop()
    agent = world.agent(platform="telegram", user_id="1001")
    agent.say(ASK)
    world.fake.start()
    agent.say(ASK)
    assert agent.warnings == ["Memory is unavailable.", "Memory is available again."]


def test_no_key_and_no_secret_is_in_any_request_file_or_warning(world):
    world.fake.keys, said = {"key-of-ada": None}, f"Deploy with {SECRET}"
    agent = world.set_up(hosts={"hermes": {"apiKey": "key-of-ada"}}, dialecticCadence=1).agent()
    calls = [("honcho_search", {"query": said}), ("honcho_reasoning", {"query": said})]
    calls += [("honcho_conclude", {"conclusion": said}), ("honcho_profile", {"card": [said]})]
    agent.say(said, *calls, said)
    assert world.stored(2) == ["Deploy with [redacted]"] * 2
    everywhere = repr([agent.warnings, [(each.path, each.body) for each in world.fake.requests], our_files()])
    assert SECRET not in everywhere and "key-of-ada" not in everywhere


def test_a_hung_server_gets_one_short_wait_a_turn_and_then_none(world):
    world.own_file.write_text("recall_wait = 0.1\n")
    world.fake.fail("", None, delay=600)
    agent = world.set_up(firstTurnBaseWait=0.2).agent()
    assert [agent.say(ASK).prompt for _ in range(5)] == [ASK] * 5
    assert [turn["base"]["outcome"] for turn in world.turns()[1:]] == ["late"] * 3 + ["backed_off"] * 2
    assert news(agent) == ["Memory is unavailable"]


def test_a_rate_limit_pauses_recall(world):
    world.fake.fail("/conclusions/", 429, headers={"Retry-After": 120})
    agent = world.agent()
    agent.say(ASK)
    agent.say(ASK)
    assert [turn["base"]["outcome"] for turn in world.turns()[1:]] == ["error", "backed_off"]
    assert "429" in agent.use("honcho_conclude", list=True)["error"]


def test_eager_set_up_does_not_wait_for_a_server_that_hangs(world):
    world.fake.fail("", None, delay=600)
    agent = world.set_up(recallMode="tools", initOnSessionStart=True).agent()
    assert "honcho_search" in agent.say("Hello").tools
    world.fake.heal()
    assert world.stored(2) == ["Hello", "Noted."]


def test_a_killed_child_is_replaced_and_nothing_is_told_or_saved_twice(world):
    agent = world.set_up(writeFrequency="session").agent()
    agent.say(ASK)
    os.kill(world.hermes.do("child_pid"), signal.SIGKILL)
    assert BIKE in agent.say("My bicycle?").prompt
    assert BIKE not in agent.say("My bicycle?").prompt
    agent.close()
    assert world.stored(6)[::2] == [ASK, "My bicycle?", "My bicycle?"]
    assert agent.session == world.turns()[-1]["conversation"]


def test_a_frozen_child_costs_a_turn_its_memory_and_no_more(world):
    world.own_file.write_text("recall_wait = 0.5\n")
    agent = world.agent()
    agent.say("ok")
    frozen = world.hermes.do("child_pid")
    os.kill(frozen, signal.SIGSTOP)
    try:
        assert agent.say(ASK).prompt == ASK
    finally:
        os.kill(frozen, signal.SIGKILL)
    assert TEA in agent.say(ASK).prompt
    assert news(agent) == ["Memory is unavailable", "Memory is available again."]
    assert "did not answer in time" in world.turns()[2]["base"]["reason"]
    assert world.stored(6)[::2] == ["ok", ASK, ASK]


def test_a_missing_child_is_announced_once_and_catches_up_when_it_is_back(world):
    launcher = world.hermes.cwd / "launcher"
    set_command(world, str(launcher))
    agent = world.agent()
    seen = agent.say(ASK)
    assert (seen.prompt, set(CALLS) <= set(seen.tools)) == (ASK, True)
    assert "doctor" in agent.use("honcho_profile")["error"]
    # It comes back noisy, which must reach neither the protocol nor the terminal.
    noise = r"""echo '{"id": []}'; echo 7; printf '\377 noise'; echo noise >&2"""
    launcher.write_text(f"#!/bin/sh\n{noise}\nexec '{sys.executable}' -m inspector serve-hermes\n")
    launcher.chmod(0o755)
    assert TEA in agent.say(ASK).prompt
    assert news(agent) == ["Memory is unavailable", "Memory is available again."]
    assert "can't be started" in world.turns()[0]["base"]["reason"]
    assert world.stored(6)[::2] == [ASK, "ok", ASK]
    assert "noise" not in world.hermes.log.read_text()


def test_turns_with_no_child_outlive_hermes_and_go_only_where_they_were_meant_to(world, home):
    set_command(world, "/no/such/program")
    agent = world.agent()
    skill = '[IMPORTANT: The user has invoked the "brew" skill. The full skill content is loaded below.]\n\nBoil.\n\n'
    agent.say(f"Use {SECRET}")
    agent.say(f"{skill}The user has provided the following instruction alongside the skill invocation: Make tea")
    agent.say("ok", ("honcho_profile", {}), f"Got {SECRET}")
    agent.say("ok")
    world.hermes.move(home, HONCHO_WORKSPACE="other")
    marks = list(world.hermes.home.glob("*-unsaved/*"))
    assert len(marks) == 4 and not any("Use" in mark.read_text() for mark in marks)
    assert any("4 turns not saved" in check.detail for check in checks(world.service.config))
    world.set_up().agent().say("Elsewhere")
    until(lambda: world.service.journal.db.value("SELECT count(*) FROM sent") == 2)
    assert all(mark.exists() for mark in marks)
    world.hermes.move(home)
    before = len(world.stored())
    world.agent()
    prompts, replies = (saved := world.stored(before + 8)[before:])[::2], saved[1::2]
    assert prompts == ["Use [redacted]", "Make tea", "ok", "ok"]
    assert [reply[:3] for reply in replies] == ["Not", "Not", "Got", "Not"] and SECRET not in replies[2]
    until(lambda: not any(mark.exists() for mark in marks))


def test_a_child_that_stays_silent_is_replaced(world):
    plugin = world.plugin / "__init__.py"
    plugin.write_text(plugin.read_text().replace("HUNG = 10", "HUNG = 0"))
    world.own_file.write_text("recall_wait = 0.5\n")
    agent = world.agent()
    agent.say("ok")
    frozen = world.hermes.do("child_pid")
    os.kill(frozen, signal.SIGSTOP)
    agent.say(ASK)
    assert world.stored(4)[::2] == ["ok", ASK]
    assert world.hermes.do("child_pid") != frozen


def test_a_child_that_keeps_dying_is_not_started_without_end(world):
    count = world.hermes.cwd / "count"
    set_command(world, "/bin/sh", "-c", f"echo >> '{count}'")
    agent = world.agent()
    assert [agent.say(ASK).prompt for _ in range(4)] == [ASK] * 4
    assert news(agent) == ["Memory is unavailable"]
    assert len(count.read_text()) <= 6


def test_broken_settings_are_named_once_and_nothing_is_lost(world):
    world.own_file.write_text("recall_wait = soon\n")
    agent = world.agent()
    agent.say(ASK)
    assert "config.toml" in agent.use("honcho_profile")["error"]
    [warning] = agent.warnings
    assert "config.toml" in warning
    world.own_file.write_text("")
    assert TEA in agent.say(ASK).prompt
    assert world.stored(6)[::2] == [ASK, "ok", ASK]


def test_turns_under_broken_settings_outlive_hermes(world, home):
    world.own_file.write_text("recall_wait = soon\n")
    world.agent().say(f"Use {SECRET}")
    world.hermes.move(home)
    assert SECRET.encode() not in our_files()
    world.own_file.write_text("")
    world.agent()
    assert world.stored(2) == ["Use [redacted]", "Noted."]


def test_the_users_own_patterns_apply_to_turns_under_broken_settings(world, home):
    patterns = 'redact_patterns = ["Bluebird"]\n'
    world.own_file.write_text(f"{patterns}recall_wait = soon\n")
    world.agent().say("Call it Bluebird")
    world.hermes.move(home)
    assert b"it Bluebird" not in our_files()
    world.own_file.write_text(patterns)
    world.agent()
    assert world.stored(2) == ["Call it [redacted]", "Noted."]


def test_a_locked_journal_stops_neither_recall_nor_saving(world):
    agent = world.agent()
    agent.say("ok")
    world.stored(2)
    until(lambda: not world.service.journal.outbox.backlog().waiting)
    with closing(sqlite3.connect(world.service.config.journal, autocommit=True)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert TEA in agent.say(ASK).prompt
    assert agent.say(ASK).prompt == ASK
    assert news(agent) == ["Memory can't keep its records", "Memory keeps its records again."]
    assert world.stored(6)[::2] == ["ok", ASK, ASK]
    assert [turn["turn"] for turn in world.turns()] == [0, 1, 2, 3]


def test_a_full_disk_stops_no_recall_and_messages_get_their_try_at_exit(world, home):
    set_command(world, "/bin/sh", "-c", f"ulimit -f 1; exec '{sys.executable}' -B -m inspector.hosts.hermes")
    agent = world.agent()
    assert TEA in agent.say(ASK).prompt
    assert news(agent) == ["Memory can't keep its records"]
    world.hermes.move(home)
    assert world.stored(2) == [ASK, "Noted."]
