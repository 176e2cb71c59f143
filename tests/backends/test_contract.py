"""What every backend does. With HONCHO_TEST_URL (and an admin key in HONCHO_TEST_KEY) it runs on a real server too."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from inspector.backends.protocol import KEY
from inspector.errors import Invalid, NotFound
from inspector.model import Conclusion, Message, Observing, Peer, Queue, Scope, Session, Where, seconds

ADA, BY_HERMES = Scope("ada", "ada"), Scope("hermes", "ada")
AWKWARD = ["*", "%", "_", "\\", '"', "a/../b", "..", "?x=1#", "NEAR(", "own:", "<|endoftext|>", "\0", "\ud800", "猫"]


@pytest.fixture
def backend(open_backend):
    backend = open_backend()
    backend.create([Peer("ada"), Peer("hermes")], [Session("s1", ("ada", "hermes"))])
    return backend


def add(backend, *texts, scope=ADA, session=None):
    return backend.add_conclusions([Conclusion("", *scope, text, session=session) for text in texts])


def say(backend, session, *lines):
    """Each line is "peer: text", a minute after the one before."""
    start = backend.count_messages(session)
    messages = [
        Message("", session, *line.split(": ", 1), f"2026-01-01T{minute // 60:02}:{minute % 60:02}:00Z")
        for minute, line in enumerate(lines, start)
    ]
    backend.add_messages(session, messages, derive=False)


def listed(backend, limit=None, **where):
    return [*page for page in backend.conclusions(Where(**where), limit)]


def texts(rows):
    return [row.content for row in rows]


def read_everything(backend, name):
    scope = Scope(name, name)
    return [
        backend.peers([name]),
        backend.sessions(name),
        backend.sessions(only=[name]),
        backend.members(name),
        list(backend.messages(name)),
        backend.last_messages(name, 5),
        backend.count_messages(name),
        backend.has_spoken(name),
        backend.saved_keys(name, [name]),
        backend.search("tea", name, 5).messages,
        backend.summary(name),
        listed(backend, observed=name),
        listed(backend, observer=name),
        backend.count(Where(session=name)),
        backend.find([name]),
        backend.starting_with(name * 9),
        backend.nearest(scope, "tea", 5),
        backend.card(scope),
    ]


def test_reading_an_unknown_workspace_gives_nothing_and_creates_nothing(open_backend):
    backend = open_backend()
    assert not any([*read_everything(backend, "ada"), backend.scopes(), backend.peers(), backend.sessions()])
    assert backend.queue() == Queue()
    assert not backend.exists()
    assert backend.workspace not in backend.workspaces()
    backend.create()
    assert backend.exists()
    assert backend.workspace in backend.workspaces()
    assert backend.version()[0].isdigit()


def test_an_unknown_or_awkward_name_matches_nothing(backend):
    add(backend, "Drinks tea", session="s1")
    say(backend, "s1", "ada: tea")
    for name in ["nobody", *AWKWARD]:
        assert not any(read_everything(backend, name)), ascii(name)
    backend.delete_conclusions(["", "nothing", "../sessions/s1", *AWKWARD])
    assert backend.peers() == [Peer("ada"), Peer("hermes")]
    assert backend.sessions() == [Session("s1")]
    assert backend.count(Where()) == 1


def test_workspaces_are_apart(backend, open_backend):
    other = open_backend()
    other.create([Peer("ada")])
    [row] = add(backend, "Drinks tea")
    say(backend, "s1", "ada: tea")
    other.delete_conclusions([row.id])
    assert not any([listed(other), other.find([row.id]), other.nearest(ADA, "tea", 5), other.sessions()])
    assert other.search("tea", None, 5).messages == []
    assert listed(backend) == [row]


def test_create_leaves_what_exists(backend):
    backend.create([Peer("bo", {"a": 1})], [Session("s2", ("bo",), {"b": 2})])
    backend.create([Peer("bo", {"a": 9})], [Session("s2", ("bo", "cy"), {"b": 9})])
    assert backend.peers(["bo", "nobody"]) == [Peer("bo", {"a": 1})]
    assert backend.peers([]) == []
    assert backend.sessions() == [Session("s1"), Session("s2", (), {"b": 2})]
    assert backend.sessions("cy") == backend.sessions(only=["s2"])
    assert backend.sessions("cy", ["s1"]) == []
    assert sorted(backend.members("s2")) == ["bo", "cy"]


def test_a_bad_name_is_refused(backend):
    for write in (
        lambda: backend.create([Peer("a b")]),
        lambda: backend.create(sessions=[Session("a/b")]),
        lambda: backend.join("s1", {"a b": Observing(True, False)}),
        lambda: backend.add_messages("x" * 513, [Message("", "", "ada", "hi")]),
        lambda: backend.add_messages("s1", [Message("", "s1", "a b", "hi")]),
    ):
        with pytest.raises(Invalid):
            write()
    assert (len(backend.peers()), len(backend.sessions())) == (2, 1)


def test_join_creates_all_it_needs_and_members_are_whole(open_backend):
    backend, names = open_backend(), [f"p{number:03}" for number in range(120)]
    backend.join("hall", dict.fromkeys(names, Observing(True, False)))
    backend.join("hall", {"p000": Observing(False, True)})
    assert sorted(backend.members("hall")) == names
    assert sorted(peer.id for peer in backend.peers()) == names


def test_messages_keep_their_order_dates_and_metadata(backend):
    say(backend, "s1", *(f"ada: {number}" for number in range(100)))
    late = Message("", "s1", "ada", "backdated", "2020-01-01T00:00:00.250000Z", {KEY: "k1", "n": [1]})
    backend.add_messages("s1", [late, Message("", "s1", "ada", "now")], derive=False)
    stored = list(backend.messages("s1"))
    assert texts(stored) == [*map(str, range(100)), "backdated", "now"]
    assert stored[-2]._replace(id="") == late
    assert seconds(stored[-1].created_at) > seconds("2026-01-01T00:00:00Z")
    assert {len(message.id) for message in stored} == {21}
    assert backend.last_messages("s1", 3) == stored[-3:]
    assert backend.count_messages("s1") == 102
    assert backend.saved_keys("s1", ["k1", "k2", "*"]) == {"k1"}
    assert (backend.has_spoken("ada"), backend.has_spoken("hermes")) == (True, False)


def test_a_peer_has_spoken_even_if_only_long_ago(backend):
    say(backend, "s1", "ada: hello")
    backend.create(sessions=[Session(f"later{number}", ("ada", "hermes")) for number in range(4)])
    assert (backend.has_spoken("ada"), backend.has_spoken("hermes")) == (True, False)


def test_a_failed_batch_stores_nothing(backend):
    good = Conclusion("", *ADA, "fine")
    for bad, error in [
        (good._replace(content=""), Invalid),
        (good._replace(content="x" * 65_536), Invalid),
        (good._replace(observed="nobody"), NotFound),
        *[(good._replace(session="nowhere"), NotFound)] * backend.derives,
    ]:
        with pytest.raises(error):
            backend.add_conclusions([good, bad])
    with pytest.raises(Invalid):
        say(backend, "s1", "ada: fine", "ada: " + "x" * 25_001)
    assert (backend.count(Where()), backend.count_messages("s1")) == (0, 0)


def test_conclusions_are_added_found_and_deleted(backend):
    rows = add(backend, "same", "same", "[b]\x1b[31m 猫\n", session="s1")
    assert texts(rows) == ["same", "same", "[b]\x1b[31m 猫\n"]
    assert {(row.scope, row.level, row.session, len(row.id)) for row in rows} == {(ADA, "explicit", "s1", 21)}
    assert sorted(backend.find([row.id for row in rows] * 2 + ["nothing"])) == sorted(rows)
    assert backend.starting_with(rows[0].id[:12]) == [rows[0]]
    assert backend.starting_with(rows[0].id[:12].swapcase()) == backend.starting_with(rows[0].id[1:]) == []
    for _ in range(2):
        backend.delete_conclusions([rows[0].id, rows[1].id])
    backend.wipe()
    assert listed(backend) == [rows[2]]
    assert add(backend) == backend.find([]) == []


def test_text_that_no_database_holds_is_replaced(backend):
    assert texts(add(backend, "a\0b\ud800")) == texts(listed(backend)) == ["a\ufffdb\ufffd"]


def test_a_listing_holds_every_row_once(backend):
    rows = [*add(backend, *(f"fact {batch} {n}" for n in range(70))) for batch in range(5)]
    rows += add(backend, "newest", scope=BY_HERMES)
    assert sorted(listed(backend)) == sorted(rows)
    assert sorted(backend.find([row.id for row in rows])) == sorted(rows)
    assert next(backend.conclusions(Where()))[0] == rows[-1]
    for limit in (0, 1, 71, 141, 281, 999):
        assert sorted(listed(backend, limit)) == sorted(rows[::-1][:limit])
    assert len(set(listed(backend, 120))) == 120
    assert backend.scopes() == {ADA: 350, BY_HERMES: 1}


def test_filters(backend):
    [old] = add(backend, "Rated 5* in Évora", session="s1")
    [mid] = add(backend, "100% sure", scope=BY_HERMES)
    [new] = add(backend, "snake_case, C:\\x", scope=Scope("ada", "hermes"))
    for where, expected in [
        ({"observed": "ada"}, [mid, old]),
        ({"observer": "ada"}, [new, old]),
        ({"observer": "ada", "observed": "ada"}, [old]),
        ({"session": "s1"}, [old]),
        ({"level": "explicit"}, [new, mid, old]),
        ({"level": "deductive"}, []),
        ({"before": mid.created_at}, [old]),
        ({"since": mid.created_at}, [new, mid]),
        ({"contains": "RATED"}, [old]),
        ({"contains": "évora"}, [old]),
        ({"contains": "*"}, [old]),
        ({"contains": "5*"}, [old]),
        ({"contains": "%"}, [mid]),
        ({"contains": "_"}, [new]),
        ({"contains": "\\"}, [new]),
    ]:
        assert listed(backend, **where) == expected, where
        assert backend.count(Where(**where)) == len(expected)


def test_nearest_keeps_to_the_scope(backend):
    add(backend, "Plays the cello", "Takes amoxicillin daily", "Lives in Lisbon")
    add(backend, "Dislikes amoxicillin", scope=BY_HERMES)
    assert texts(backend.nearest(ADA, "amoxicillin", 1)) == ["Takes amoxicillin daily"]
    assert texts(backend.nearest(ADA, "amoxicillin", 500, 0.8)) == ["Takes amoxicillin daily"]


def test_any_text_is_a_query(backend):
    add(backend, "Drinks tea")
    say(backend, "s1", "ada: tea")
    for query in [*AWKWARD, "", " ", "猫 word " * 9_000]:
        assert len(backend.nearest(ADA, query, 5)) <= 1
        assert backend.search(query, "ada", 5).note == ""
    assert texts(backend.nearest(ADA, "tea <|endoftext|>", 5)) == ["Drinks tea"]


def test_a_peers_search_covers_what_it_was_there_for(backend):
    say(backend, "s1", "hermes: kiwi before ada spoke", "ada: hello", "ada: goodbye")
    say(backend, "private", "bo: kiwi in private", "hermes: yes")
    say(backend, "group", *["bo: kiwi"] * 6, "cy: hi", "ada: I am here", "cy: kiwi in company", "ada: bye")
    backend.create(sessions=[Session("silent", ("ada", "bo", "cy"))])
    say(backend, "silent", "bo: kiwi unheard")

    def found(peer, limit):
        return {text for text in texts(backend.search("kiwi", peer, limit).messages) if "kiwi" in text}

    assert found("ada", 2) == found("ada", 50) == {"kiwi before ada spoke", "kiwi in company"}
    assert len(found(None, 50)) == 5


def test_each_scope_has_its_card(backend):
    backend.set_card(ADA, ["Name: Ada", "猫"])
    backend.set_card(BY_HERMES, ["Likes tea"])
    assert (backend.card(ADA), backend.card(BY_HERMES)) == (("Name: Ada", "猫"), ("Likes tea",))
    assert backend.card(Scope("ada", "hermes")) == ()
    backend.set_card(ADA, [])
    assert backend.card(ADA) == ()


def test_ask_answers(backend):
    add(backend, "Drinks tea", scope=BY_HERMES)
    assert backend.ask(BY_HERMES, "Tea? <|endoftext|>" + " and" * 4_000, "minimal", "s1")


def test_threads_share_a_backend(backend):
    def work(number):
        with backend.atomic():
            return add(backend, f"fact {number}")

    with ThreadPoolExecutor(8) as pool:
        rows = [*added for added in pool.map(work, range(16))]
    assert sorted(listed(backend)) == sorted(rows)
