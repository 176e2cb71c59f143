import pytest

from inspector.model import Scope
from inspector.provider.tools import Tools
from inspector.service import history
from inspector.text import tokens
from tests.world import PORTO

READS = [
    ("honcho_profile", {}),
    ("honcho_search", {"query": "tea"}),
    ("honcho_reasoning", {"query": "tea"}),
    ("honcho_context", {}),
    ("honcho_conclude", {"list": True}),
]


def tools(world, settings=None, **identity):
    return Tools(world.service("hermes", **settings or {}), world.identity(**identity)).call


def test_list_and_create_give_ids_that_delete_takes_and_the_user_can_undo(world):
    call = tools(world)
    made = call("honcho_conclude", {"conclusion": "Ada lives in Lyon"})["id"]
    [first, *_] = call("honcho_conclude", {"list": True, "query": "Lyon", "conclusion": None})["conclusions"]
    assert first == {"id": made, "content": "Ada lives in Lyon"}
    assert "result" in call("honcho_conclude", {"delete_id": made})
    assert [change.actor for change in history.history(world.service())] == ["hermes", "hermes"]
    history.undo(world.service(), 2)
    assert "Ada lives in Lyon" in world.texts()


def test_a_delete_keeps_to_the_callers_scope(world):
    [theirs] = world.derive("someone else's", scope=Scope("hermes", "ada"))
    assert "error" in tools(world)("honcho_conclude", {"delete_id": theirs.id})
    assert theirs.content in world.texts()


def test_the_profile_reads_and_writes_the_same_pair(world):
    call = tools(world, observer="hermes")
    world.set_card("the user's own view")
    call("honcho_profile", {"card": ["Name: Ada"]})
    assert call("honcho_profile", {}) == {"result": ["Name: Ada"]}
    assert world.service().card(Scope("hermes", "ada")).lines == ("Name: Ada",)


def test_search_keeps_to_max_tokens_and_an_empty_query_finds_nothing(world):
    world.say(*(f"green tea number {n} " + "and so on " * 20 for n in range(30)))
    call = tools(world)
    result = call("honcho_search", {"query": "green tea " * 5000, "max_tokens": 200})["result"]
    assert result.startswith("[ada · s1] green tea")
    assert 100 < tokens(result) <= 200
    assert call("honcho_search", {"query": " "}) == {"result": "No message matches."}


def test_the_context_is_a_snapshot_of_the_session(remote):
    remote.say("hello there", session="talk")
    remote.set_card("Name: Ada")
    remote.fake.set_summary("shop", "talk", "A greeting.")
    result = tools(remote)("honcho_context", {})["result"]
    assert all(part in result for part in ("A greeting.", "Name: Ada", PORTO, "[ada] hello there"))


@pytest.mark.parametrize(("name", "arguments"), READS)
def test_a_failure_is_an_error_never_nothing_found(remote, name, arguments):
    remote.fake.fail("")
    assert "503" in tools(remote)(name, arguments)["error"]


@pytest.mark.parametrize(("name", "arguments"), READS)
def test_an_unknown_peer_is_an_error_and_reading_creates_nothing(remote, name, arguments):
    before = remote.fake.snapshot()
    assert "ada, hermes" in tools(remote)(name, arguments | {"peer": "Captain M"})["error"]
    assert "error" not in tools(remote, user="newcomer", observer="newcomer")(name, arguments)
    assert remote.fake.snapshot() == before


@pytest.mark.parametrize(("name", "arguments"), READS)
def test_rule_07_a_gateway_user_reaches_and_is_told_of_no_other_peer(world, name, arguments):
    world.say("I love green tea")
    world.say("tea is fine", peer="bob", session="bobs")
    call = tools(world, user="bob", observer="bob", session="bobs", confined=True)
    for peer in ("ada", "ai", "nobody"):
        assert "ada" not in call(name, arguments | {"peer": peer})["error"]
    assert "green" not in str(call(name, arguments))


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("honcho_context", {"query": "tea"}),
        ("honcho_search", {}),
        ("honcho_search", {"query": ["tea"]}),
        ("honcho_reasoning", {"query": "tea", "reasoning_level": "ultra"}),
        ("honcho_profile", {"card": [1]}),
        ("honcho_conclude", {"conclusion": "x", "list": True}),
        ("honcho_conclude", {"conclusion": "x", "query": "x"}),
        ("honcho_forget", {}),
    ],
)
def test_no_parameter_is_accepted_and_ignored(local, name, arguments):
    assert list(tools(local)(name, arguments)) == ["error"]


def test_rule_03_nothing_is_written_about_a_peer_whose_memory_is_local(local):
    call = tools(local, {"peer_memory_modes": {"ada": "local"}})
    assert "local" in call("honcho_conclude", {"conclusion": "x"})["error"]
    assert "id" in call("honcho_conclude", {"conclusion": "x", "peer": "ai"})
