import json

from click.testing import CliRunner

from inspector.cli.root import root
from inspector.provider.capture import Capture
from inspector.provider.courier import Courier
from tests.world import our_files


def run(*arguments, answers=None):
    return CliRunner().invoke(root, arguments, input=answers and "\n".join(answers) + "\n" * 20, catch_exceptions=False)


def settings():
    return {name: each["value"] for name, each in json.loads(run("config", "--json").stdout).items()}


def hermes_file(home, **values):
    (home / ".hermes").mkdir()
    (home / ".hermes" / "honcho.json").write_text(json.dumps(values))


def checks():
    return {(check["name"], check["verdict"]): check for check in json.loads(run("doctor", "--json").stdout)}


def test_the_wizard_tests_the_connection_and_never_shows_the_key(remote):
    remote.fake.keys = {"right-key-123": None}
    connect = ["self-hosted", remote.fake.url]
    answers = ["hermes", *connect, "wrong", "shop", "y", *connect, "right-key-123", "shop", "ada", "unified", "context"]
    result = run("setup", answers=answers)
    assert result.exit_code == 0
    assert "right-key" not in result.output + run("config").output + run("status").output + run("doctor").output
    now = settings()
    assert (now["base_url"], now["observer"], now["recall_mode"], now["dialectic_cadence"]) == (
        remote.fake.url,
        "ada",
        "context",
        2,
    )
    assert run("peers").stdout == "ada\nhermes\n"


def test_enter_keeps_todays_values(remote, home):
    hermes_file(home, baseUrl=remote.fake.url, workspace="shop", peerName="ada", dialecticCadence=5, recallMode="tools")
    before = settings()
    assert run("setup", answers=[""]).exit_code == 0
    assert settings() == before


def test_the_wizard_moves_an_agent_to_the_local_store(remote, home):
    hermes_file(home, baseUrl=remote.fake.url)
    run("setup", answers=["hermes", "local"])
    assert (settings()["base_url"], settings()["store"]) == (None, str(home / "inspector" / "memory.db"))


def test_a_failed_connection_saves_nothing(remote):
    remote.fake.stop()
    assert run("setup", answers=["claude", "self-hosted", remote.fake.url, "", "", "n"]).exit_code == 1
    assert remote.fake.url.encode() not in our_files()


def test_doctor_names_each_fault_with_its_fix(remote, home):
    hermes_file(home, baseUrl=remote.fake.url, workspace="shop", peerName="ada")
    remote.fake.queue["pending"] = 12
    found = checks()
    assert "ada as seen by ada holds 3" in found["scope", "warn"]["detail"]
    assert "not moving" in found["deriver", "warn"]["detail"]
    remote.fake.keys = {"other": None}
    assert ("key", "fail") in checks()
    remote.fake.stop()
    service = remote.service()
    Capture(service, remote.identity(), Courier(service)).exchange("1", "hello")
    assert run("outbox", "--send").exit_code == 1
    found = checks()
    assert {("server", "fail"), ("outbox", "fail")} <= found.keys()
    assert all(check["fix"] for check in found.values() if check["verdict"] != "ok")
    assert run("doctor").exit_code == run("status").exit_code == 1
    remote.fake.keys = {}
    remote.fake.start()
    assert run("outbox", "--send").exit_code == 0
    assert [message["content"] for message in remote.fake.messages("shop")] == ["hello"]


def test_rule_24_status_shows_liveness_and_the_outbox(remote):
    conversation = remote.conversation(dialectic_cadence=1)
    for prompt in ("one", "two"):
        conversation.wait(20)
        conversation.turn(prompt)
    conversation.wait(20)
    status = remote.json("status")
    assert (status["liveness"]["turn_count"], status["liveness"]["pending_turn"], status["outbox"]["waiting"]) == (
        2,
        2,
        0,
    )
    assert "pending turn 2" in remote.run("status").stdout


def test_route_sets_what_config_explains(tmp_path):
    (tmp_path / "work" / "shop").mkdir(parents=True)
    assert run("route", str(tmp_path / "work"), "--to", "clients", "--tree").exit_code == 0
    workspace = json.loads(run("config", "--cwd", str(tmp_path / "work" / "shop"), "--json").stdout)["workspace"]
    assert workspace["value"] == "clients"
    assert "work" in workspace["origin"]


def test_version_and_completion():
    assert "version" in run("--version").stdout
    assert "_HONCHO_INSPECTOR_COMPLETE" in run("completion", "zsh").stdout
