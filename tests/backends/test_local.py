import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.backends.local import LocalBackend, ranking
from inspector.errors import Invalid
from inspector.model import Conclusion, Message, Peer, Scope, Where

ADA = Scope("ada", "ada")


@pytest.fixture
def store(tmp_path):
    store = LocalBackend(tmp_path / "store.db", "w")
    store.create([Peer("ada")])
    return store


def add(store, *texts):
    return store.add_conclusions([Conclusion("", *ADA, text) for text in texts])


def say(store, *texts, peer="ada", session="s"):
    store.add_messages(session, [Message("", session, peer, text) for text in texts])


def hits(store, query, peer=None, limit=10):
    return [message.content for message in store.search(query, peer, limit).messages]


def test_it_opens_nothing_until_used_and_needs_no_http_library(tmp_path):
    code = """if True:
        import pathlib, sys
        from inspector.backends.local import LocalBackend
        store = LocalBackend(path := pathlib.Path(sys.argv[1]), "w")
        print(path.exists(), store.exists(), path.exists(), {"httpx", "honcho", "pydantic"} & set(sys.modules))"""
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path / "new" / "store.db"], text=True)
    assert printed == "False False True set()\n"


def test_given_fields_are_kept_and_a_taken_id_is_replaced(store, tmp_path):
    row = Conclusion("c1", *ADA, "Drinks tea", "inductive", None, "2020-01-01T00:00:00Z")
    first, second = store.add_conclusions([row, row])
    [third] = store.add_conclusions([row])
    assert first == row == second._replace(id="c1") == third._replace(id="c1")
    assert len({first.id, second.id, third.id}) == 3
    other = LocalBackend(tmp_path / "store.db", "other")
    other.create([Peer("ada")])
    assert other.add_conclusions([row]) == [row]
    store.add_messages("s", [Message("m1", "s", "ada", "hi")] * 2)
    assert [len(message.id) for message in store.messages("s")] == [2, 21]


def test_times_sort_as_times_however_they_are_written(store):
    times = ["2020-01-01T00:00:00.5Z", "2020-01-01T00:00:00Z", "2020-01-01T01:00:01+01:00"]
    store.add_conclusions([Conclusion(str(n), *ADA, "x", created_at=at) for n, at in enumerate(times)])
    assert [row.id for row in next(store.conclusions(Where()))] == ["2", "0", "1"]
    assert store.count(Where(before="2020-01-01T00:00:00.1Z")) == 1


@pytest.mark.parametrize("field", ["created_at", "level"])
def test_a_bad_field_is_refused(store, field):
    with pytest.raises(Invalid, match="'soon' is not a"):
        store.add_conclusions([Conclusion("", *ADA, "x", **{field: "soon"})])


def test_atomic_takes_back_rows_and_their_words(store):
    with pytest.raises(Invalid), store.atomic():
        add(store, "Drinks tea")
        say(store, "tea")
        add(store, "")
    add(store, "Plays chess")
    assert (store.count(Where()), store.sessions(), store.nearest(ADA, "tea", 5)) == (1, [], [])


def test_contains_ignores_case_in_any_script(store):
    add(store, "Straße in ΑΘΉΝΑ")
    assert store.count(Where(contains="STRASSE IN αθήνα")) == 1


def test_one_word_finds_just_the_messages_that_hold_it(store):
    say(store, "I went painting", "Lovely", "She paints too", "the end")
    assert sorted(hits(store, "painted")) == ["I went painting", "She paints too"]
    assert hits(store, "the") == ["the end"]
    assert hits(store, "ada") == []


def test_a_question_finds_the_reply_and_favours_the_author_it_names(store):
    say(store, "Which instrument do you play?", peer="bo")
    say(store, "The cello")
    say(store, "I like jazz")
    say(store, "I like jazz!", peer="bo", session="other")
    assert hits(store, "what instrument is played") == ["Which instrument do you play?", "The cello"]
    assert hits(store, "does Ada like jazz")[0] == "I like jazz"
    assert hits(store, "does Bo like jazz")[0] == "I like jazz!"


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("里斯本", "我住在里斯本。"),
        ("你还住在里斯本吗", "我住在里斯本。"),
        ("猫", "うちの猫はTamaです"),
        ("tama", "うちの猫はTamaです"),
        ("서울", "서울에 살아요"),
        ("cafe", "un cafe\u0301"),
        ("किताब", "मेरी किताब"),
    ],
)
def test_search_in_other_scripts(store, query, text):
    say(store, "本里斯", "कब", text)
    assert hits(store, query)[0] == text
    assert len(hits(store, query)) == 1 or len(query) > 3


def test_no_query_is_syntax(store):
    say(store, "zzyzx")

    @given(st.lists(st.text() | st.sampled_from(['"', " OR ", " NOT ", "NEAR(", "*", "own:", "^", "_", "\ud800"])))
    def finds(parts):
        assert hits(store, "".join(parts) + " zzyzx") == ["zzyzx"]

    finds()


def test_common_words_neither_hide_a_rare_one_nor_leave_the_page_short(store, monkeypatch):
    monkeypatch.setattr(ranking, "CANDIDATES", 20)
    say(store, "tea with quince")
    say(store, *["tea again"] * 400, peer="bo", session="other")
    assert hits(store, "quince tea") == ["tea with quince", *["tea again"] * 9]
    assert hits(store, "tea", "ada") == ["tea with quince"]


def test_the_subjects_name_alone_is_no_match(store):
    tea, _ = add(store, "Ada drinks tea", "Ada plays chess")
    assert store.nearest(ADA, "What does Ada drink?", 5) == [tea]
    assert store.nearest(ADA, "Is Ada married?", 5) == []
    assert len(store.nearest(ADA, "Who is Ada?", 5)) == 2


def test_ask_gives_evidence_that_both_peers_had(store):
    store.create([Peer("hermes")])
    store.add_conclusions([Conclusion("", "hermes", "ada", "Drinks tea")])
    for peer in ("ada", "bo"):
        say(store, f"{peer} wants tea", peer=peer, session=peer)
        say(store, "noted", peer="hermes", session=peer)
    heading, *evidence = store.ask(Scope("hermes", "ada"), "tea?", "low").splitlines()
    assert "no LLM" in heading
    assert evidence == ["- Drinks tea", "- [ada · ada] ada wants tea"]
    assert store.ask(ADA, "coffee?", "low") == ""


@pytest.mark.parametrize("others", [0, 2_000])
def test_wipe_leaves_deleted_text_in_no_file(store, tmp_path, others):
    secret, *_ = add(store, "The password is 9qxzvkw7", *(f"fact number{n}" for n in range(others)))
    store.wipe()  # an index that is already merged must be rewritten too
    store.set_card(ADA, ["9qxzvkw7"])
    store.set_card(ADA, [])
    store.delete_conclusions([secret.id])

    def traces():
        return [path.name for path in tmp_path.glob("store.db*") if b"qxzvkw" in path.read_bytes()]

    assert traces()
    store.wipe()
    assert traces() == []
    assert len(store.nearest(ADA, "fact", 5)) == min(others, 5)
