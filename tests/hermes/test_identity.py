"""Rules 6 to 9, in real turns."""

import pytest

from tests.hermes.conftest import TEA, until


def write_files(home):
    (home / "memories").mkdir(exist_ok=True)
    (home / "memories" / "MEMORY.md").write_text("The repo uses uv")
    (home / "memories" / "USER.md").write_text("\ufeffPrefers short answers\r\n")
    (home / "SOUL.md").write_text("Be kind.")


def uploads(world):
    files = (each for each in world.fake.messages("hermes") if each["metadata"].get("kind") == "file")
    return [(each["peer_id"], each["metadata"]["name"]) for each in files]


@pytest.mark.parametrize(
    ("settings", "options", "name"),
    [
        ({"sessionPeerPrefix": True}, {}, "ada-project"),
        ({"sessionStrategy": "per-session"}, {"session_id": "20270105_ab"}, "20270105_ab"),
        ({"sessionStrategy": "per-session"}, {"gateway_session_key": "agent:main:dm:7"}, "agent-main-dm-7"),
    ],
)
def test_rule_6_session_names_are_stocks(world, settings, options, name):
    world.set_up(**settings).agent(**options).say("Hello")
    assert world.stored(2, field="session_id") == [name, name]


def test_rule_7_gateway_users_see_nothing_of_each_other(world):
    world.set_card("Knows the salary of 1001", scope=("hermes", "hermes"))
    one, two = (world.agent(platform="telegram", user_id=n, gateway_session_key=f"dm:{n}") for n in ("1001", "2002"))
    one.say("My locker code is on the blue card")
    one.use("honcho_conclude", conclusion="Their locker is number nine")
    world.stored(4)
    seen = two.say("What about my locker, and which tea do I like?")
    answers = [
        two.use("honcho_search", query="blue card"),
        two.use("honcho_conclude", list=True),
        two.use("honcho_context"),
        *(two.use("honcho_profile", peer=peer) for peer in ("1001", "ai", "nobody")),
    ]
    assert all("error" in answer for answer in answers[3:])
    for private in ("nine", "blue card", "salary", "1001", TEA):
        assert private not in f"{seen.system} {seen.prompt} {answers}"
    assert "nine" in one.say("Which locker is mine?").prompt


@pytest.mark.parametrize("settings", [{"pinUserPeer": True}, {"userPeerAliases": {"1001": "ada", "2002": "ada"}}])
def test_rule_7_one_person_stays_one_peer_across_platforms(world, settings):
    world.set_up(**settings)
    for platform, user_id in (("telegram", "1001"), ("discord", "2002")):
        assert TEA in world.agent(platform=platform, user_id=user_id).say("Which tea do I like?").prompt
    assert set(world.stored(4, field="peer_id")) == {"ada", "hermes"}


def test_rule_7_profiles_in_one_process_keep_to_their_workspaces(world):
    garden, work = (world.hermes.home / "profiles" / name for name in ("garden", "work"))
    world.set_up(garden).set_up(work, workspace="office")
    world.seed("Ada takes mint tea at work", observer="hermes_work", workspace="office")
    prompts = [world.agent(home).say(f"Which tea, {home.name}?").prompt for home in (garden, work)]
    assert [("mint" in prompt, TEA in prompt) for prompt in prompts] == [(False, False), (True, False)]
    assert world.stored(2, "hermes_garden")[0] == "Which tea, garden?"
    assert world.stored(2, "office")[0] == "Which tea, work?"
    assert world.stored() == []


def test_an_unknown_peer_is_an_error_and_is_not_created(world):
    error = world.agent().use("honcho_profile", peer="Captain M")["error"]
    assert "ada" in error
    assert {peer.id for peer in world.service.peers()} == {"ada", "hermes"}


def test_rule_8_soul_names_the_ai_peer_once(bare):
    soul = bare.set_up().hermes.home / "SOUL.md"
    soul.write_text("---\nname: Nova\n---\n# Not this\n")
    bare.agent().use("honcho_conclude", conclusion=TEA)
    soul.write_text("# Vega\n")
    assert TEA in bare.agent().say("Which tea do I like?").prompt
    assert set(bare.stored(4, field="peer_id")) == {"ada", "Nova"}
    assert bare.service.identity().ai == "Nova"


@pytest.mark.parametrize("hung", [False, True])
def test_rule_8_a_default_peer_that_holds_memory_stays(world, hung):
    (world.hermes.home / "SOUL.md").write_text("# Nova\n")
    if hung:
        world.set_up(firstTurnBaseWait=0.3).fake.fail("/peers/list", None, delay=60)
    agent = world.agent()
    assert TEA in agent.say("ok").prompt + agent.say("Which tea do I like?").prompt
    assert set(world.stored(4, field="peer_id")) == {"ada", "hermes"}


def test_rule_8_a_setting_beats_soul(bare):
    (bare.set_up(aiPeer="helper").hermes.home / "SOUL.md").write_text("# Nova\n")
    bare.agent().say("Hello")
    assert set(bare.stored(3, field="peer_id")) == {"ada", "helper"}


def test_rule_9_memory_files_are_uploaded_once(world):
    write_files(world.hermes.home)
    for agent in [world.agent(), world.agent()]:
        agent.say("Hello")
    world.set_up(sessionStrategy="per-session").agent().say("Hello")
    assert any(text.endswith("\nPrefers short answers") for text in world.stored(9))
    assert uploads(world) == [("ada", "MEMORY.md"), ("ada", "USER.md"), ("hermes", "SOUL.md")]


def test_rule_9_the_soul_that_hermes_seeds_is_not_uploaded(world):
    world.agent().say("Hello")
    assert (world.hermes.home / "SOUL.md").read_text()
    assert world.stored(2) == ["Hello", "Noted."]


def test_rule_9_a_peer_that_has_spoken_gets_no_upload(world):
    world.set_up(peerMemoryModes={"hermes": "local"}).agent().say("Hello")
    world.stored(1)
    write_files(world.hermes.home)
    world.set_up().agent().say("Hello again")
    world.stored(4)
    assert uploads(world) == [("hermes", "SOUL.md")]


def test_rule_9_the_owners_files_go_to_no_other_user(world):
    write_files(world.hermes.home)
    world.agent(platform="telegram", user_id="2002").say("Hello")
    world.set_up(peerName=None).agent(platform="telegram", gateway_session_key="group:5").say("Hello")
    world.stored(4)
    assert uploads(world) == []


def test_rule_9_an_upload_that_failed_is_tried_again(world):
    write_files(world.hermes.home)
    world.fake.fail("", 503)
    agent = world.set_up(writeFrequency="session").agent()
    agent.say("Hello")
    world.fake.heal()
    agent.say("Hello again")
    agent.close()
    assert until(lambda: len(uploads(world)) == 3)
