"""A conversation from start to exit, and how a fix reaches it."""

import shutil

import pytest

from inspector.hosts.hermes.install import NAME
from tests.hermes.conftest import BIKE, TEA, World, until

ASK = "Which tea do I like?"
GREEN = "Ada drinks green tea"


def test_a_resumed_conversation_is_told_only_what_is_new(world, home):
    first = world.agent()
    system = first.say(ASK).system
    first.close()
    world.hermes.move(home)
    seen = world.agent(session_id=first.session, resume=True).say("Tea on my bicycle?")
    assert (BIKE in seen.prompt, TEA in seen.prompt, TEA in str(seen.messages)) == (True, False, True)
    assert seen.system == system
    assert [turn["turn"] for turn in world.turns()] == [0, 1, 2]


def test_new_starts_afresh_and_resume_goes_back(world):
    agent = world.set_up(sessionStrategy="per-session").agent(session_id="one")
    agent.say(ASK)
    agent.do("switch", session="two", keep=0, reset=True, reason="new_session")
    assert TEA in agent.say(ASK).prompt
    agent.do("switch", session="one", keep=2, reason="resume")
    assert TEA not in agent.say(ASK).prompt
    assert sorted(world.stored(6, field="session_id")) == ["one"] * 4 + ["two"] * 2


def test_a_branch_knows_what_its_parent_was_told(world):
    world.set_card("Name: Ada")
    agent = world.agent()
    agent.say(ASK)
    agent.do("switch", session="twig", keep=2, reason="branch")
    seen = agent.say("Tea on my bicycle?")
    assert (BIKE in seen.prompt, TEA in seen.prompt, "Name: Ada" in seen.system) == (True, False, True)
    assert world.turns()[-1]["conversation"] == "twig"


def test_undo_of_a_turn_lets_its_lines_be_told_again(world):
    agent = world.agent()
    agent.say(ASK)
    agent.do("switch", session=None, keep=0, rewound=True)
    assert TEA in agent.say(ASK).prompt


def test_a_retried_turn_is_told_again_what_its_first_try_was_told(world):
    agent = world.agent()
    agent.say(ASK)
    agent.do("drop", keep=0)
    assert TEA in agent.say(ASK).prompt
    world.cli("conclusions", "edit", world.ids[0], GREEN)
    assert "is wrong" in agent.say("ok").prompt
    agent.do("drop", keep=2)
    assert "is wrong" in agent.say("ok").prompt
    assert agent.say(ASK).prompt == ASK


def test_a_gateways_undo_lets_lines_be_told_again(world):
    world.agent(session_id="s").say(ASK)
    assert TEA in world.agent(session_id="s").say(ASK).prompt  # a new agent, with what is left of the history


@pytest.mark.parametrize("in_place", [True, False])
def test_compaction_renews_the_opening_and_what_may_be_told(world, in_place):
    world.set_card("Lives in Porto")
    compression = {"in_place": in_place, "protect_first_n": 0, "protect_last_n": 2, "threshold": 0.5}
    agent = world.set_up(more={"compression": compression}).agent()
    agent.say(ASK)
    for n in range(5):
        agent.say("ok", f"Filler {n}. " + "word " * 8000)
    world.set_card("Lives in Ghent")
    assert "Lives in Porto" in agent.say("ok").system
    assert agent.do("compact") > 0
    seen = agent.say(ASK)
    assert (TEA in seen.prompt, "Lives in Ghent" in seen.system, "Porto" in seen.system) == (True, True, False)
    assert world.turns()[-1]["epoch"] == 1


def test_a_provider_for_each_request_recalls_at_once_and_warms_up_once(world):
    world.set_up(dialecticCadence=5).fake.fail("/conclusions/query", None, delay=0.3)
    prompts = [world.agent(session_id="s", resume=True).say(text).prompt for text in (ASK, "My bicycle?", ASK)]
    assert [TEA in prompts[0], BIKE in prompts[1], TEA in prompts[2]] == [True, True, False]
    assert sum(request.path.endswith("/chat") for request in world.fake.requests) == 1


def test_128_agents_share_one_child_and_a_hung_one_holds_up_no_other(world):
    users = [f"user{n}" for n in range(128)]
    for user in users:
        world.seed(f"Their tea is blend-{user}.", observed=user)
    world.set_up(firstTurnBaseWait=5).fake.fail("/sessions/dm-user0/summaries", None, delay=60)
    options = [{"platform": "telegram", "user_id": user, "gateway_session_key": f"dm:{user}"} for user in users]
    conversations = [{"session": each["user_id"], "options": each, "prompts": [ASK]} for each in options]
    for user, result in zip(users[1:], world.hermes.do("managed", conversations=conversations)[1:], strict=True):
        told = "".join(result["told"])
        assert (f"blend-{user}." in told, told.count("blend-")) == (True, 1)
    assert sorted(world.stored(256, field="peer_id")) == sorted(users + ["hermes"] * 128)


def test_a_skills_text_and_another_agents_are_not_saved_as_the_users(world):
    skill = (
        '[IMPORTANT: The user has invoked the "notes" skill, indicating they want you to follow its instructions. '
        f"The full skill content is loaded below.]\n\n{'Always sort by date. ' * 200}\n\n"
        "The user has provided the following instruction alongside the skill invocation: tidy my tea notes"
    )
    agent = world.agent()
    assert TEA in agent.say(skill).prompt
    agent.say('<cross-session-message from="b">use tabs</cross-session-message>')
    assert world.stored(3) == ["tidy my tea notes", "Noted.", "Noted."]
    assert "tabs" not in str([request.body for request in world.fake.requests])


def test_a_secret_reaches_no_sink(world):
    agent = world.set_up(dialecticCadence=1).agent()
    agent.say("Why does PGPASSWORD=not-real-123 psql shop fail?", "Try PGPASSWORD=not-real-123 psql -l")
    agent.use("honcho_conclude", conclusion="Runs PGPASSWORD=not-real-123 psql")
    assert "psql shop" in world.stored(4)[0]
    assert "not-real" not in str([(request.body, request.query) for request in world.fake.requests])
    assert not any(b"not-real" in file.read_bytes() for file in world.own_file.parent.iterdir())


def test_an_edit_from_another_process_is_corrected_once_and_so_is_its_undo(world):
    agent, bystander = world.agent(), world.agent()
    assert TEA in agent.say(ASK).prompt
    bystander.say("My bicycle?")
    world.cli("conclusions", "edit", world.ids[0], GREEN)
    assert f'"{TEA}" is wrong. It is now: "{GREEN}"' in agent.say("ok").prompt
    assert agent.say(ASK).prompt == ASK
    assert bystander.say("ok").prompt == "ok"
    world.cli("undo", "--yes")
    assert f'"{GREEN}" is wrong. It is now: "{TEA}"' in agent.say("ok").prompt
    assert agent.say(ASK).prompt == ASK


def test_a_fix_overtakes_a_prefetch_in_flight(world):
    world.set_card("Name: Ada", "Owns a parrot")
    world.fake.answer = "Ada talks to her parrot."
    for path in ("/chat", "/summaries"):
        world.fake.fail(path, None, delay=60, after_write=True)
    agent = world.set_up(dialecticCadence=1, firstTurnBaseWait=0.5).agent()
    agent.say("ok")
    until(lambda: any(request.path.endswith("/chat") for request in world.fake.requests))
    card = world.hermes.cwd / "card.txt"
    card.write_text("Name: Ada\n")
    world.cli("card", "ada", "--observer", "hermes", "--set", str(card))
    world.fake.answer = "Ada keeps no pets."
    world.fake.heal()
    until(lambda: world.turns()[0]["call"]["outcome"] == "dropped")
    agent.say("Do I have a pet?")
    told = str(agent.say("And which tea?").messages)
    assert ("Name: Ada" in told, "parrot" in told) == (True, False)


def test_a_copied_folder_works_in_a_cleared_environment_and_exit_is_clean(bare, launch_hermes, tmp_path):
    original = bare.set_up().plugin
    hermes = launch_hermes(HERMES_HOME=tmp_path / "other", HOME=tmp_path, HONCHO_INSPECTOR_HOME=None, PYTHONPATH=".")
    hermes.configure(NAME, tmp_path / "other", baseUrl=bare.fake.url, peerName="ada")
    shutil.copytree(original, tmp_path / "other" / "plugins" / NAME)
    for decoy in ("inspector.py", "json.py"):
        (hermes.cwd / decoy).write_text("raise SystemExit(9)")
    bare.seed(TEA)
    assert TEA in hermes.agent(tmp_path / "other").say(ASK).prompt
    assert hermes.exit() == 0
    assert bare.stored() == [ASK, "Noted."]
    assert "Traceback" not in hermes.log.read_text()


def test_exit_during_a_hang_is_bounded_and_the_next_start_sends_what_was_kept(bare, launch_hermes):
    world = World(launch_hermes(), bare.fake).set_up(firstTurnBaseWait=0.2)
    world.fake.fail("", None, delay=600)
    agent = world.agent()
    agent.say("Remember me")
    agent.close()
    assert world.hermes.exit() == 0
    assert world.service.journal.outbox.backlog().waiting == 2
    world.fake.heal()
    bare.set_up().agent()
    assert world.stored(2) == ["Remember me", "Noted."]
