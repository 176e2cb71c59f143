import pytest

from inspector.config.load import load
from inspector.config.settings import Request
from inspector.errors import Denied, Invalid, NotFound, TimedOut
from inspector.model import Message, Scope, Where
from inspector.service import Service, selection, snippets
from inspector.service.health import Watch
from inspector.text import tokens
from tests.world import ADA, TEA


def test_an_unknown_name_is_an_error_that_lists_the_known_and_creates_nothing(world):
    service, before = world.service(), world.fake and world.fake.snapshot()
    for read in (
        lambda: service.conclusions(Where("Captain")),
        lambda: service.scope("Captain"),
        lambda: service.search("tea", "Captain"),
        lambda: service.ask(Scope("Captain", "Captain"), "who?"),
    ):
        with pytest.raises(NotFound, match="ada, hermes"):
            read()
    with pytest.raises(NotFound, match="s1"):
        service.messages("s2")
    with pytest.raises(NotFound, match="shop"):
        Service.open(load(Request(workspace="typo", **world.where)))
    assert before == (world.fake and world.fake.snapshot())


def test_only_a_sole_workspace_is_implied(world):
    config = load(Request(**world.where))
    assert Service.open(config).place.workspace == "shop"
    world.service().at("work").backend.create()
    with pytest.raises(Invalid, match="shop, work"):
        Service.open(config)


def test_a_timeout_a_refused_key_and_an_empty_answer_are_three_results(remote):
    service = remote.service(timeout=0.5)
    remote.fake.answer = None
    assert service.ask(ADA, "who?") == ""
    remote.fake.fail("/chat", None, delay=30, times=1)
    with pytest.raises(TimedOut):
        service.ask(ADA, "who?")
    remote.fake.fail("/chat", 401)
    with pytest.raises(Denied):
        service.ask(ADA, "who?")


def test_an_empty_queue_with_nothing_learned_is_a_warning(remote):
    remote.fake.queue["completed"] = 20
    assert Watch(remote.service()).poll().warning == ""
    remote.service().backend.delete_conclusions([remote.tea.id, remote.bicycle.id, remote.porto.id])
    assert "nothing was learned" in Watch(remote.service()).poll().warning


def test_a_backlog_that_stands_still_names_the_deriver(remote):
    watch = Watch(remote.service())
    remote.fake.queue["pending"] = 12
    assert [bool(watch.poll().warning) for _ in range(3)] == [False, False, True]
    assert "deriver" in watch.poll().warning
    remote.fake.queue |= {"pending": 11, "completed": 1}
    assert watch.poll().warning == ""


def test_text_search_finds_what_search_by_meaning_misses(remote):
    remote.fake.fail("/conclusions/query", 200, body=[])
    assert remote.service().nearest("ada", "tea") == []
    assert [row.content for row in remote.service().conclusions(Where("ada", contains="GREEN"))] == [TEA]


def test_an_id_may_be_a_unique_prefix(local):
    backend = local.service().backend
    one, _ = backend.add_conclusions([local.tea._replace(id=name) for name in ("-abc1", "-abd2")])
    assert local.service().resolve(["-abc", "-abc1"]) == [one]
    with pytest.raises(Invalid, match="Several ids"):
        local.service().resolve(["-ab"])
    with pytest.raises(NotFound):
        local.service().resolve([one.id, "no-such-id"])


def test_a_typed_filter_picks_rows(local):
    [old] = local.derive("Ada is asking about step 1", level="deductive", created_at="2020-01-01T00:00:00Z")
    rows = local.service().conclusions()
    for typed in ("STEP", "level:ded", "older:30d", "older:2021-01-01 by:ada asking", "injected:ever", old.id[:8]):
        assert selection.parse(typed).pick(rows, {old.id}) == [old]
    assert old not in selection.parse("injected:never newer:1y").pick(rows, {old.id})
    with pytest.raises(Invalid, match="no age"):
        selection.parse("older:soon")


def test_a_snippet_shows_the_match_and_keeps_to_the_budget():
    message = Message("m", "s1", "ada", "filler " * 500 + "the doctor prescribed rest " + "filler " * 500)
    assert "doctor prescribed" in snippets.snippet(message.content, "what did the doctor prescribe")
    for budget in (20, 100, 300):
        lines = [line for _, line in snippets.within([message] * 9, "doctor", budget)]
        assert lines[0].startswith("[ada · s1] ")
        assert tokens("\n".join(lines)) <= budget
