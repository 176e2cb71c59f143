"""The server's traps, and each way in which a request can fail."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from inspector.backends.honcho import HonchoBackend, perspective
from inspector.errors import Denied, InspectorError, Invalid, RateLimited, TimedOut, Unanswered, Unavailable, Unsure
from inspector.model import Conclusion, Message, Observing, Peer, Queue, Scope, Where
from tests.fake_honcho import FakeHoncho

ADA = Scope("ada", "ada")
KEY = "hch-very-secret"
READS = {
    "version": lambda b: b.version(),
    "workspaces": lambda b: b.workspaces(),
    "exists": lambda b: b.exists(),
    "peers": lambda b: b.peers(),
    "sessions": lambda b: b.sessions("ada"),
    "members": lambda b: b.members("s"),
    "messages": lambda b: list(b.messages("s")),
    "has_spoken": lambda b: b.has_spoken("ada"),
    "saved_keys": lambda b: b.saved_keys("s", ["k"]),
    "search": lambda b: b.search("tea", "ada", 5),
    "summary": lambda b: b.summary("s"),
    "conclusions": lambda b: list(b.conclusions(Where())),
    "scopes": lambda b: b.scopes(),
    "find": lambda b: b.find(["x"]),
    "nearest": lambda b: b.nearest(ADA, "tea", 5),
    "card": lambda b: b.card(ADA),
    "queue": lambda b: b.queue(),
}
WRITES = {
    "create": lambda b: b.create(),
    "join": lambda b: b.join("s", {"ada": Observing(True, False)}),
    "add_messages": lambda b: b.add_messages("s", [Message("", "s", "ada", "tea")]),
    "add_conclusions": lambda b: b.add_conclusions([Conclusion("", *ADA, "Drinks tea")]),
    "delete": lambda b: b.delete_conclusions(["x"]),
    "set_card": lambda b: b.set_card(ADA, ["tea"]),
    "ask": lambda b: b.ask(ADA, "tea?", "low"),
}


@pytest.fixture
def backend(fake):
    return HonchoBackend(fake.url, KEY, "w", 10)


def seed(fake, count):
    return fake.seed_conclusions("w", [{"observer": "ada", "observed": "ada", "content": "x"}] * count)


def say(backend, session, *lines):
    for line in lines:
        backend.add_messages(session, [Message("", session, *line.split(": "))])


def test_browsing_creates_nothing(fake, backend):
    for _ in range(2):
        before = fake.snapshot()
        for read in READS.values():
            read(backend)
        assert fake.snapshot() == before
        backend.create([Peer("bo")])


def test_a_workspaces_own_key_does_everything(fake, backend):
    fake.keys = {KEY: "w"}
    for call in (WRITES | READS).values():
        call(backend)
    assert (backend.workspaces(), backend.exists(), backend.count(Where())) == (["w"], True, 1)


@pytest.mark.parametrize("key", [None, "wrong", "anothers"])
def test_a_bad_key_is_never_taken_for_a_narrow_one(fake, key, monkeypatch):
    fake.keys = {KEY: None, "anothers": "other"}
    monkeypatch.setenv("HONCHO_API_KEY", KEY)
    for name in ("workspaces", "exists", "conclusions"):
        with pytest.raises(Denied):
            READS[name](HonchoBackend(fake.url, key, "w", 10))


@pytest.mark.parametrize(
    ("status", "body", "expected"),
    [
        (401, None, Denied),
        (403, None, Denied),
        (400, {"detail": f"Bad\n\x1b header {KEY}"}, Invalid),
        (422, {"detail": [{"loc": ["body", "content"], "msg": "Too long", "input": "private"}]}, Invalid),
        (429, None, RateLimited),
        (500, None, Unsure),
        (503, None, Unsure),
        (502, "<html>", Unanswered),
        (504, None, Unanswered),
        ("drop", None, Unanswered),
        ("half", None, Unanswered),
        ("html", None, Unanswered),
        (200, {"items": [7], "total": "many"}, Unanswered),
        (200, "7", Unanswered),
        (404, "<html>", Unavailable),
        (404, {"detail": "Not Found"}, Unavailable),
        (405, None, Unavailable),
    ],
)
def test_each_fault_is_one_line_and_one_request(fake, status, body, expected):
    fake.fail("", status, body=body, headers={"Retry-After": "600"})
    for name, call in (READS | WRITES).items():
        fake.requests.clear()
        with pytest.raises(InspectorError) as caught:
            call(HonchoBackend(fake.url.replace("//", "//me:private@"), KEY, "w", 10))
        message = str(caught.value)
        assert type(caught.value) is expected, name
        assert fake.url in message and message.isprintable()
        assert KEY not in message and "private" not in message
        assert len(fake.requests) == 1 or (name, expected) == ("workspaces", Denied)


def test_a_server_that_is_down_got_nothing(fake, backend):
    fake.stop()
    with pytest.raises(Unavailable, match="Can't connect") as caught:
        WRITES["add_messages"](backend)
    assert not isinstance(caught.value, Unsure)


@pytest.mark.parametrize(("url", "key"), [("127.0.0.1", KEY), ("http://127.0.0.1:port", KEY), (None, f"{KEY}\n")])
def test_an_unusable_url_or_key_is_said_to_be(fake, url, key):
    with pytest.raises(Invalid) as caught:
        HonchoBackend(url or fake.url, key, "w", 10).peers()
    assert KEY not in str(caught.value)


@pytest.mark.parametrize("status", [500, 502, "drop", "half", None])
def test_a_write_that_landed_is_not_made_twice(fake, backend, status):
    backend.create([Peer("ada")])
    hasty = HonchoBackend(fake.url, KEY, "w", 10 if status else 0.3)
    hasty.peers()
    fake.fail("/(messages|conclusions)$", status, times=2, after_write=True, delay=0 if status else 30)
    for name in ("add_messages", "add_conclusions"):
        with pytest.raises(Unsure if status else TimedOut):
            WRITES[name](hasty)
    assert (backend.count_messages("s"), backend.count(Where())) == (1, 1)


def test_a_read_is_sent_once_more_when_a_kept_connection_closes(fake, backend):
    backend.create([Peer("ada")])
    fake.fail("", "drop", times=1)
    assert backend.peers() == [Peer("ada")]
    fake.fail("", "drop", times=2)
    with pytest.raises(Unanswered):
        backend.peers()


def test_a_short_rate_limit_is_waited_out_but_not_forever(fake, backend):
    fake.fail("", 429, times=2, headers={"Retry-After": "0"})
    WRITES["add_messages"](backend)
    assert len(fake.messages("w")) == 1
    fake.fail("", 429, headers={"Retry-After": "0"})
    with pytest.raises(RateLimited):
        backend.peers()


def test_a_bulk_delete_waits_as_long_as_it_is_told(fake, backend, monkeypatch):
    ids, naps, sleep = seed(fake, 40), [], time.sleep
    monkeypatch.setattr(time, "sleep", lambda seconds: (naps.append(seconds), sleep(seconds)))
    fake.fail("", 429, "DELETE", times=3, skip=5, headers={"Retry-After": "0.1"})
    backend.delete_conclusions(ids)
    assert naps.count(0.1) == 3
    assert backend.count(Where()) == 0


def test_a_bulk_delete_stops_at_a_failure(fake, backend):
    ids = seed(fake, 200)
    fake.fail("", 503, "DELETE", times=1, skip=5)
    with pytest.raises(Unsure):
        backend.delete_conclusions(ids)
    assert 150 < len(backend.find(ids)) <= 195


def test_the_key_goes_neither_to_a_proxy_nor_after_a_redirect(fake, monkeypatch):
    with FakeHoncho() as elsewhere:
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, elsewhere.url)
        monkeypatch.setenv("no_proxy", "")
        fake.fail("", 307, headers={"Location": elsewhere.url})
        with pytest.raises(Unavailable, match="redirects"):
            HonchoBackend(fake.url, "a-key-with-no-client-yet", "w", 10).peers()
        assert elsewhere.requests == []


def test_many_agents_ask_at_once(fake, backend):
    backend.create([Peer("ada")])
    with ThreadPoolExecutor(128) as pool:
        found = pool.map(lambda _: HonchoBackend(fake.url, KEY, "w", 30).peers(), range(128))
        assert list(found) == [[Peer("ada")]] * 128


def test_join_is_one_request_when_new_and_changes_flags_when_not(fake, backend):
    backend.join("s", {"ada": Observing(True, False), "bo": Observing(False, True)})
    assert len(fake.requests) == 1
    backend.join("s", {"ada": Observing(False, True)})
    members = fake.snapshot()["w"]["sessions"]["s"].members
    assert members["ada"].flags == members["bo"].flags == {"observe_me": False, "observe_others": True}


def test_summary_queue_and_deriving(fake, backend):
    backend.add_messages("s", [Message("", "s", "ada", "hi")], derive=False)
    fake.set_summary("w", "s", "Greetings")
    fake.queue = {"pending": 3, "in_progress": 2, "completed": 1}
    assert (backend.summary("s"), backend.queue()) == ("Greetings", Queue(3, 2, 1))
    assert fake.messages("w")[0]["configuration"] == {"reasoning": {"enabled": False}}


def test_a_peer_hears_a_group_until_it_leaves(fake, backend):
    say(backend, "g", "bo: kiwi 1", "ada: hi", "cy: kiwi 2", "ada: bye", "bo: kiwi 3")
    httpx.request("DELETE", f"{fake.url}/v3/workspaces/w/sessions/g/peers", json=["ada"], trust_env=False)
    say(backend, "g", "cy: kiwi 4")
    assert {hit.content for hit in backend.search("kiwi", "ada", 10).messages} == {"kiwi 2", "kiwi 3", "hi", "bye"}


def test_more_sessions_than_one_filter_holds_are_all_searched(backend, monkeypatch):
    monkeypatch.setattr(perspective, "IN_LIMIT", 2)
    for number in range(5):
        say(backend, f"s{number}", "ada: kiwi")
    assert len({hit.session for hit in backend.search("kiwi", "ada", 10).messages}) == 5


def test_a_rejected_filter_leaves_the_peers_own_messages_and_a_note(fake, backend):
    say(backend, "s", "ada: my kiwi", "bo: your kiwi")
    fake.reject_filters = {"session_id"}
    messages, note = backend.search("kiwi", "ada", 10)
    assert [message.content for message in messages] == ["my kiwi"]
    assert "only ada's own" in note


def test_a_request_loads_little_and_leaves_the_sdk_whole(fake):
    code = """if True:
        import sys
        from inspector.backends.honcho import HonchoBackend
        backend = HonchoBackend(sys.argv[1], None, "w", 10)
        print("httpx" in sys.modules)
        backend.create()
        print({"pydantic", "click", "rich", "asyncio"} & set(sys.modules))
        from honcho import Honcho
        print(list(Honcho(base_url=sys.argv[1]).workspaces()))"""
    assert subprocess.check_output([sys.executable, "-c", code, fake.url], text=True) == "False\nset()\n['w']\n"
