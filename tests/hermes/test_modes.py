"""Rules 1 to 5, in real turns."""

import json

import pytest

from inspector.config.settings import Settings
from inspector.provider.tool_schemas import schemas
from tests.hermes.conftest import BIKE, TEA, World, until

TOOLS = [tool["name"] for tool in schemas(Settings())]
BUILT_IN = {"memory": {"memory_enabled": True, "user_profile_enabled": True}}


def test_rule_1_hybrid_injects_for_this_prompt_and_offers_tools(world):
    world.set_card("Name: Ada")
    agent = world.agent()
    first, second = agent.say("Which tea do I like?"), agent.say("What colour is my bicycle?")
    assert (TEA in first.prompt, BIKE in first.prompt, BIKE in second.prompt) == (True, False, True)
    assert set(TOOLS) <= set(first.tools)
    assert "Name: Ada" in first.system
    assert "minimal/low/medium/high/max" in first.system
    assert second.system == first.system
    assert [turn["turn"] for turn in world.turns()] == [0, 1, 2]
    assert world.turns()[1]["injected"] in first.prompt
    assert agent.warnings == []


def test_rule_1_context_hides_the_tools(world):
    seen = world.set_up(recallMode="context").agent().say("Which tea do I like?")
    assert TEA in seen.prompt
    assert not set(TOOLS) & set(seen.tools)
    assert "no memory tools" in seen.system


def test_rule_1_tools_never_injects_and_connects_on_first_need(world):
    (world.hermes.home / "SOUL.md").write_text("# Nova\n")
    agent = world.set_up(recallMode="tools", saveMessages=False).agent()
    world.fake.requests.clear()
    world.hermes.do("managed", conversations=[{"session": "s", "options": {}, "prompts": []}])
    assert world.fake.requests == []
    assert agent.say("Which tea do I like?").prompt == "Which tea do I like?"
    assert TEA in str(agent.use("honcho_conclude", list=True))


def test_rule_1_init_on_session_start_connects_at_once(world):
    world.set_up(recallMode="tools", initOnSessionStart=True).agent()
    assert [session.id for session in until(world.service.sessions)] == ["project"]


@pytest.mark.parametrize(("mode", "observer"), [("unified", "ada"), ("cross", "hermes")])
def test_rule_2_our_own_mode_chooses_the_scope(world, mode, observer):
    world.seed("Ada thinks tea is bitter", observer="ada")
    world.own_file.write_text(f'[hosts.hermes]\nobservation_mode = "{mode}"\n')
    agent = world.agent()
    prompt = agent.say("Which tea do I like?").prompt
    assert (TEA in prompt, "bitter" in prompt) == (observer == "hermes", observer == "ada")
    agent.use("honcho_conclude", conclusion="Ada plays chess")
    assert (observer, "ada", "Ada plays chess") in world.conclusions()
    world.stored(2)
    members = world.fake.snapshot()["hermes"]["sessions"]["project"].members
    assert members["ada"].flags == {"observe_me": True, "observe_others": observer == "hermes"}


def test_rule_2_the_switch_from_the_stock_provider_hides_nothing(launch_hermes, fake):
    world = World(launch_hermes(), fake)
    settings = {"baseUrl": fake.url, "hosts": {"hermes": {"peerName": "Ada L", "observationMode": "unified"}}}
    world.hermes.configure("honcho", **settings)
    stock = world.agent()
    stock.say("My cat is called Miso")
    stock.use("honcho_conclude", conclusion=TEA)
    stock.use("honcho_profile", card=["Lives in Ghent"])
    stock.close()
    before = len(world.stored(6))

    world.cli("install", "hermes")
    ours = world.agent()
    seen = ours.say("Which tea do I like?")
    assert "[honcho-inspector memory]" in seen.prompt
    assert (TEA in seen.prompt, "Lives in Ghent" in seen.system) == (True, True)
    assert "Miso" in ours.use("honcho_search", query="cat")["result"]
    ours.close()
    assert set(world.stored(before + 4, field="session_id")) == {"project"}
    assert set(world.stored(field="peer_id")) == {"Ada-L", "hermes"}
    assert json.loads((world.hermes.home / "honcho.json").read_text()) == settings


def test_rule_3_built_in_memory_writes_are_mirrored(world):
    agent, before = world.set_up(more=BUILT_IN).agent(), world.conclusions()

    def mirrored(*expected):
        return until(lambda: world.conclusions() == sorted([*before, *expected]))

    agent.use("memory", action="add", target="user", content="Takes tea at four")
    agent.use("memory", action="add", target="memory", content="The repo uses uv")
    note = ("hermes", "hermes", "The repo uses uv")
    assert mirrored(("hermes", "ada", "Takes tea at four"), note)
    agent.use("memory", action="replace", target="user", old_text="tea", content="Takes tea at five")
    assert mirrored(("hermes", "ada", "Takes tea at five"), note)
    agent.use("memory", action="remove", target="user", old_text="tea")
    assert mirrored(note)


def test_rule_3_a_mirrored_write_outlasts_an_outage(world):
    agent = world.set_up(more=BUILT_IN).agent()
    world.fake.fail("", 503)
    agent.use("memory", action="add", target="user", content="Takes tea at four")
    world.fake.heal()
    until(lambda: agent.say("ok") and len(world.conclusions()) > 2)
    assert world.conclusions().count(("hermes", "ada", "Takes tea at four")) == 1


def test_rule_3_local_saves_nothing_about_that_peer(world):
    agent = world.set_up(more=BUILT_IN, peerMemoryModes={"ada": "local"}).agent()
    agent.use("memory", action="add", target="user", content="Takes tea at four")
    assert "local" in agent.use("honcho_conclude", conclusion="Ada plays chess")["error"]
    assert world.stored(2, field="peer_id") == ["hermes", "hermes"]
    assert len(world.conclusions()) == 2


@pytest.mark.parametrize("options", [{"platform": "cron"}, {"agent_context": "flush"}, {}])
def test_rule_4_cron_flush_and_disabled_activate_nothing(world, options):
    world.set_up(enabled=bool(options))
    conversation = {"session": "s", "options": options, "prompts": ["Which tea do I like?"]}
    assert world.hermes.do("managed", conversations=[conversation]) == [{"told": ["", ""], "tools": []}]
    assert world.fake.requests == []
    assert not world.service.config.journal.exists()


def test_rule_4_save_messages_off_still_recalls(world):
    agent = world.set_up(saveMessages=False).agent()
    assert TEA in agent.say("Which tea do I like?").prompt
    assert world.service.journal.outbox.backlog().waiting == 0
    assert world.stored() == []


def test_rule_4_write_frequency_session_sends_at_the_end(world):
    agent = world.set_up(writeFrequency="session").agent()
    agent.say("One")
    agent.say("Two")
    assert world.stored() == []
    agent.close()
    assert world.stored(4) == ["One", "Noted.", "Two", "Noted."]


def test_rule_5_the_host_block_comes_before_the_root(world):
    block = {"contextCadence": 2, "dialecticCadence": 3, "injectionFrequency": "every-turn", "timeout": 20}
    root = {"contextCadence": 9, "dialecticCadence": 9, "injectionFrequency": "first-turn", "timeout": 0.001}
    agent = world.set_up(hosts={"hermes": block}, **root).agent()
    prompts = [agent.say(text).prompt for text in ("Which tea?", "Which bicycle?", "Which bicycle?")]
    assert [TEA in prompts[0], BIKE in prompts[1], BIKE in prompts[2]] == [True, False, True]
    assert world.turns()[-1]["liveness"]["effective_cadence"] == 3


def test_the_local_store_gives_hermes_memory_with_no_server(bare):
    bare.hermes.configure("")
    bare.cli("install", "hermes")
    first = bare.agent()
    first.say("My cat is called Miso")
    first.use("honcho_conclude", conclusion=TEA)
    first.close()
    until(lambda: not bare.service.journal.outbox.backlog().waiting)
    prompt = bare.agent().say("What is my cat called, and which tea do I like?").prompt
    assert ("Miso" in prompt, TEA in prompt) == (True, True)


def test_an_agents_write_is_in_history_and_its_id_can_be_deleted(world):
    agent = world.agent()
    made = agent.use("honcho_conclude", conclusion="Ada lives in Lyon")["id"]
    assert made in [row["id"] for row in agent.use("honcho_conclude", list=True, query="Lyon")["conclusions"]]
    assert "Deleted" in agent.use("honcho_conclude", delete_id=made)["result"]
    changes = world.cli("history")
    assert {(change["actor"], change["action"]) for change in changes} == {("hermes", "add"), ("hermes", "delete")}
    world.cli("undo", str(max(change["id"] for change in changes)), "--yes")
    assert ("hermes", "ada", "Ada lives in Lyon") in world.conclusions()
