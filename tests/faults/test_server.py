"""A fault at each request of each command."""

import json
from itertools import count

import pytest

from inspector.model import Scope
from tests.world import ADA

READS = [
    ("workspaces",),
    ("sessions",),
    ("messages", "s1"),
    ("card", "ada"),
    ("conclusions", "list", "ada"),
    ("conclusions", "list", "ada", "--query", "green tea"),
    ("search", "tea", "--peer", "ada"),
    ("ask", "ada", "Tea?"),
    ("review", "secrets", "ada"),
    ("why", "a parrot"),
]
# The status, and whether the request takes effect first.
FAULTS = [(401, False), (429, False), (503, False), (503, True), (504, True), ("html", False), ("half", True)]


def strike(remote, command, status, after_write=False, **more):
    """Yields the command's result with the fault at its first request, then its second, and so on."""
    for skip in count():
        arguments = command()
        remote.fake.requests.clear()
        remote.fake.fail(
            "", status, times=1, skip=skip, after_write=after_write, headers={"Retry-After": "999"}, **more
        )
        result = remote.run(*arguments, "--json")
        remote.fake.heal()
        if result.exit_code:
            assert (result.exit_code, result.stdout, len(result.stderr.splitlines())) == (1, "", 1)
        struck = len(remote.fake.requests) > skip
        yield result
        if not struck:
            return


@pytest.mark.parametrize("status", [401, 429, 503, "html", "half"])
def test_a_read_is_whole_or_an_error(remote, status):
    remote.say("I drink green tea", "token=" + "a1B2" * 9)
    remote.set_card("Name: Ada")
    remote.json("replay", "s1", "--peer", "ada")
    for command in READS:
        whole = remote.json(*command)
        results = list(strike(remote, lambda command=command: command, status))
        assert all(result.exit_code or json.loads(result.stdout) == whole for result in results), command
        assert any(result.exit_code for result in results)


@pytest.mark.parametrize(("status", "after_write"), FAULTS)
@pytest.mark.parametrize("action", ["add", "edit", "delete", "move", "card", "undo"])
def test_a_change_that_fails_says_so_and_can_be_taken_back(remote, tmp_path, action, status, after_write):
    service, file = remote.service(), tmp_path / "card.txt"
    file.write_text("Name: Ada")

    def picture():
        return sorted((row.scope, row.content) for row in service.conclusions()), service.card(ADA)

    def command():
        one, two = (row.id for row in service.conclusions()[:2])
        if action == "undo":
            remote.json("conclusions", "edit", one, "new")
        return {
            "add": ("conclusions", "add", "ada", "new"),
            "edit": ("conclusions", "edit", one, "new"),
            "delete": ("conclusions", "delete", one, two, "--yes"),
            "move": ("conclusions", "move", one, two, "--to-observer", "hermes", "--yes"),
            "card": ("card", "ada", "--set", file),
            "undo": ("undo",),
        }[action]

    before = picture()
    for result in strike(remote, command, status, after_write):
        if action != "undo":
            claims_nothing = result.exit_code and "stopped with" not in result.stderr
            assert picture() == before if claims_nothing else result.exit_code or picture() != before
        remote.run("undo")
        assert picture() == before
        assert service.journal.changes.undoable(service.place) is None


def test_pages_that_come_out_of_order_give_the_same_list(remote):
    remote.derive(*(f"step {n}" for n in range(450)), scope=Scope("hermes", "ada"))
    whole = remote.json("conclusions", "list", "ada")
    remote.fake.fail("/conclusions/list", None, skip=1, times=2, delay=0.1)
    assert sorted(remote.json("conclusions", "list", "ada"), key=str) == sorted(whole, key=str)
    assert len({row["id"] for row in whole}) == 453


def test_a_server_that_hangs_is_given_up_and_its_write_is_found(remote, home):
    (home / "inspector").mkdir(exist_ok=True)
    (home / "inspector/config.toml").write_text("timeout = 0.5")
    remote.fake.fail("/conclusions$", None, times=1, delay=30, after_write=True)
    assert "did not answer within 0.5 s" in remote.run("conclusions", "edit", remote.tea.id, "new").stderr
    remote.json("finish", 1)
    assert [text for text in remote.texts() if "tea" in text or text == "new"] == ["new"]
