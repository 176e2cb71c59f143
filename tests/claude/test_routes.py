import json

from inspector.config import directories
from inspector.config.settings import Request
from tests.claude.host import PROGRAM, told
from tests.fake_honcho import FakeHoncho


def test_a_chat_keeps_its_route_wherever_it_moves(claude, fake, home, know, stored):
    other = home / "other"
    other.mkdir()
    claude.set(directories={str(claude.project): {"workspace": "shop"}, str(other): {"workspace": "other"}})
    know("The other client sells tea", workspace="other")
    claude.start()
    assert claude.say("Which client sells tea?", cwd=other) == {}
    claude.start("resume", cwd=other)
    claude.reply("No idea.", cwd=other)
    assert len(stored("shop")) == 2 and stored("other") == []
    assert {message["session_id"] for message in fake.messages("shop")} == {"ada-shop"}
    assert claude.status().startswith("honcho shop ·")
    assert "other client" in told(claude.say("Which client sells tea?", chat="chat-2", cwd=other))


def test_a_chat_first_seen_midway_belongs_to_its_project(claude, home, stored):
    claude.set(directories={str(claude.project): {"workspace": "shop"}})
    claude.reply("Done.", cwd=home, env={"CLAUDE_PROJECT_DIR": str(claude.project)})
    assert stored("shop") == [("claude", "Done.")]


def test_an_uncovered_directory_is_reminded_until_it_is_routed(claude, stored):
    claude.set(keep_pooled=None)
    for chat in ("chat-1", "chat-2"):
        reminder = claude.start(chat=chat)["systemMessage"]
        assert "--isolate" in reminder and "\n" not in reminder
    directories.isolate(Request(), claude.project)
    assert "keeps the workspace claude_code" in claude.say("ok")["systemMessage"]
    assert claude.say("thanks") == {}
    assert len(stored()) == 2
    assert "systemMessage" not in claude.start("clear", chat="chat-3")
    assert claude.status("chat-3").startswith(f"honcho {directories.isolated_name(claude.project)} ·")


def test_what_an_outage_left_goes_to_its_own_server_with_its_own_key(claude, fake, home, stored):
    with FakeHoncho() as acme:
        acme.keys = {"acme-key": None}
        claude.set(
            directories={str(claude.project): {"workspace": "acme", "base_url": acme.url, "api_key": "acme-key"}}
        )
        acme.stop()
        claude.reply("For Acme.")
        claude.settle()
        acme.start()
        claude.reply("For home.", chat="chat-2", cwd=home)
        assert stored() == [("claude", "For home.")]
        assert [message["content"] for message in acme.messages("acme")] == ["For Acme."]
        assert not any(request.headers["Authorization"] for request in fake.requests)


def test_a_chat_that_stays_behind_keeps_its_key_and_gets_no_other(claude, fake, stored):
    fake.keys = {"old-key": None}
    claude.set(api_key="old-key")
    claude.start()
    with FakeHoncho() as new:
        claude.set(directories={str(claude.project): {"workspace": "new", "base_url": new.url, "api_key": "new-key"}})
        claude.reply("Still here.", env={"HONCHO_API_KEY": "other-key"})
        assert stored() == [("claude", "Still here.")] and not new.requests
    assert {request.headers["Authorization"] for request in fake.requests} == {"Bearer old-key"}


def test_a_url_spelled_only_as_endpoint_base_url_is_used(claude, fake, home, stored):
    claude.set(base_url=None)
    (home / ".honcho").mkdir()
    (home / ".honcho" / "config.json").write_text(json.dumps({"endpoint": {"baseUrl": f"{fake.url}/v3"}}))
    claude.reply("Hello.")
    assert stored() == [("claude", "Hello.")]
    shown = json.loads(claude.run(f"{PROGRAM} --host claude config --json", {}))
    assert shown["base_url"]["origin"].endswith("endpoint.baseUrl")


def test_flags_name_the_server_and_workspace(claude, fake, stored):
    claude.set(base_url=None)
    event = {"session_id": "s", "hook_event_name": "Stop", "last_assistant_message": "Hello."}
    claude.run(f"{PROGRAM} --url {fake.url} -w flagged --config {claude.config} hook", event)
    assert stored("flagged") == [("claude", "Hello.")]
