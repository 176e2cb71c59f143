import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from inspector.cli.root import root
from inspector.model import Scope
from tests.world import BICYCLE, PORTO, TEA

HOSTILE = "[bold]x[/] \x1b[2J\x1b]0;title\x07 \u202e 緑茶 \x9b31m"


def test_the_main_job(world):
    world.say("Do I live in Porto?", "My red bicycle?")

    def told():
        return [line["text"] for turn in world.json("replay", "s1", "--peer", "ada") for line in turn["lines"]]

    assert told() == [PORTO, BICYCLE]
    new = world.json("conclusions", "edit", world.porto.id, "Ada no longer lives in Porto")
    assert [row["id"] for row in world.json("conclusions", "delete", world.bicycle.id[:12], "--yes")] == [
        world.bicycle.id
    ]
    assert told() == [new["content"]]
    assert [change["action"] for change in world.json("history")] == ["delete", "edit"]
    assert [world.json("undo")["status"] for _ in range(2)] == ["undone"] * 2
    assert told() == [PORTO, BICYCLE]
    assert [turn["turn"] for turn in world.json("turns", "--session", "s1")] == [0, 1, 2] * 3


def test_listings_have_the_fields_of_the_export_format(world):
    world.say("I drink green tea")
    assert [each["id"] for each in world.json("workspaces") + world.json("peers")] == ["shop", "ada", "hermes"]
    [session] = world.json("sessions")
    assert (session["id"], sorted(session["peers"])) == ("s1", ["ada", "hermes"])
    [message], [hit] = world.json("messages", "s1"), world.json("search", "tea", "--peer", "ada")
    assert set(message) == {"type", "id", "session", "peer", "content", "created_at"}
    assert hit == message | {"snippet": "I drink green tea"}
    assert world.run("search", "tea").stdout == "[ada · s1] I drink green tea\n"
    [row] = world.json("conclusions", "list", "ada", "--contains", "GREEN")
    assert row == {"type": "conclusion", **world.tea._asdict()}
    assert world.json("conclusions", "list", "ada", "--query", "green tea", "--limit", 1) == [row]


def test_a_delete_shows_what_would_go_and_needs_a_yes(world):
    result = world.run("conclusions", "delete", world.tea.id)
    assert (result.exit_code, result.stdout) == (1, "")
    assert TEA in result.stderr
    assert world.run("conclusions", "delete", world.tea.id, "no-such-id", "--yes").exit_code == 1
    assert world.run("--read-only", "conclusions", "delete", world.tea.id, "--yes").exit_code == 1
    assert TEA in world.texts()


@pytest.mark.parametrize("name", ["-wAbcdefghijklmnopqrs", "--Abcdefghijklmnopqrs", "-h_bcdefghijklmnopqrs"])
def test_an_id_may_start_with_a_dash(local, name):
    backend = local.service().backend
    backend.add_conclusions([local.tea._replace(id=name, content="dash")])
    assert local.json("conclusions", "edit", name, "edited")["content"] == "edited"
    local.json("undo")
    assert local.json("conclusions", "delete", name[:6], "--yes")[0]["id"] == name


def test_copies_go_along_only_when_asked(world):
    world.derive(TEA, PORTO, scope=Scope("hermes", "ada"))
    assert "--copies" in world.run("conclusions", "delete", world.tea.id, "--yes").stderr
    world.json("conclusions", "edit", world.porto.id, "Lisbon", "--copies")
    assert world.texts() == [TEA, BICYCLE, "Lisbon", "Lisbon"]


def test_a_bulk_change_by_filter_is_one_change(world):
    before = world.texts()
    world.conversation().turn("green tea?")
    moved = world.json(
        "conclusions", "move", "--about", "ada", "--contains", "porto", "--to-observer", "hermes", "--yes"
    )
    assert [row["observer"] for row in moved] == ["hermes"]
    assert len(world.json("conclusions", "delete", "--about", "ada", "--never-injected", "--yes")) == 2
    assert world.texts() == [TEA]
    world.json("undo")
    assert world.texts() == before


@pytest.mark.parametrize("saved", [b"Name: Ada\nLikes tea\n", b"\xef\xbb\xbfName: Ada\r\n\r\nLikes tea  \r\n"])
def test_a_card_file_may_be_saved_any_usual_way(world, tmp_path, saved):
    (tmp_path / "card.txt").write_bytes(saved)
    world.json("card", "ada", "--set", tmp_path / "card.txt")
    assert world.json("card", "ada")["lines"] == ["Name: Ada", "Likes tea"]


def test_an_empty_card_points_to_the_pair_that_has_one(world):
    world.set_card("Name: Ada")
    result = world.run("card", "ada", "--observer", "hermes")
    assert "0/40 lines on the card of ada as seen by hermes" in result.stderr
    assert "--observer ada" in result.stderr


READS = [
    ["workspaces"],
    ["peers"],
    ["sessions"],
    ["messages", "s1"],
    ["card", "ada"],
    ["conclusions", "list", "ada"],
    ["search", "x"],
    ["ask", "ada", "x"],
    ["replay", "s1", "--peer", "ada"],
    ["review", "duplicates", "ada"],
]


@pytest.mark.parametrize("status", [401, 422, 503, "html", "half"])
def test_a_failing_server_is_one_line_and_never_an_empty_list(remote, status):
    remote.fake.fail("", status)
    for arguments in READS:
        result = remote.run(*arguments, "--json")
        assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1), arguments
        assert "127.0.0.1" in result.stderr


def test_stored_text_stays_text_in_every_output(world):
    long = f"x {HOSTILE} " + "tea " * 6000
    world.say(f"x {HOSTILE}")
    world.set_card(HOSTILE)
    row, _ = world.derive(long, long)
    world.json("conclusions", "edit", world.tea.id, f"x {HOSTILE}")
    more = [
        ["history"],
        ["turns", "--full"],
        ["why", HOSTILE],
        ["preview", "x", "--peer", "ada"],
        ["undo"],
        ["card", HOSTILE],
    ]
    for arguments in [*READS, *more, ["conclusions", "delete", row.id]]:
        output = CliRunner().invoke(root, [*world.flags, *arguments], color=True, env={"NO_COLOR": "1"}).output
        assert output
        assert not set(output) & set("\x1b\x07\u202e\x9b"), arguments
    assert world.json("conclusions", "list", "ada", "--contains", "緑茶")[0]["content"] == long


@pytest.mark.parametrize(
    "arguments",
    [["nonsense"], ["conclusions", "delete"], ["conclusions", "edit", "x", "--yse"], ["search", "x", "--limit", "-1"]],
)
def test_bad_usage_exits_with_two(local, arguments):
    assert local.run(*arguments).exit_code == 2


def test_reading_a_missing_store_is_an_error_and_creates_nothing(tmp_path):
    for arguments in READS:
        result = CliRunner().invoke(root, ["--store", str(tmp_path / "none.db"), *arguments])
        assert result.exit_code == 1
        assert "no store" in result.stderr
    assert not (tmp_path / "none.db").exists()


def test_an_export_opens_offline_and_read_only(local, tmp_path):
    local.json("export", tmp_path / "shop.jsonl")
    local.where["store"] = tmp_path / "shop.jsonl"
    assert len(local.json("conclusions", "list", "ada")) == 3
    assert "read-only" in local.run("conclusions", "add", "ada", "x").stderr


def test_follow_prints_each_turn_of_another_process_once(remote):
    conversation = remote.conversation(dialectic_cadence=1)
    conversation.opening()
    with remote.spawn("turns", "--follow", "--json") as follower:
        try:
            seen = [json.loads(follower.stdout.readline())["turn"]]
            for prompt in ("green tea?", "red bicycle?", "ok"):
                conversation.turn(prompt)
                conversation.wait(20)
                seen.append(json.loads(follower.stdout.readline())["turn"])
        finally:
            follower.kill()
    assert seen == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["--help"], {"sqlite3", "pydantic_core"}), (["conclusions", "list", "ada"], set()), (["turns"], set())],
)
def test_a_command_loads_only_what_it_needs(local, arguments, unwanted):
    code = (
        "import atexit, sys; from inspector.cli.root import main; atexit.register(lambda: print(*sys.modules)); main()"
    )
    run = subprocess.run(
        [sys.executable, "-c", code, *local.flags, *arguments], capture_output=True, text=True, check=True
    )
    assert not set(run.stdout.splitlines()[-1].split()) & {
        "textual",
        "rich",
        "httpx",
        "honcho",
        "pydantic",
        "mcp",
        *unwanted,
    }
