"""The fake must keep the real server's traps, or the tests that rely on it prove nothing."""

import time
from concurrent.futures import ThreadPoolExecutor

import honcho
import pytest
from honcho import Honcho, Peer, Session


def connect(fake, workspace="shop", key="unused", timeout=5):
    return Honcho(base_url=fake.url, workspace_id=workspace, api_key=key, max_retries=0, timeout=timeout)


@pytest.fixture
def sdk(fake):
    return connect(fake)


def test_some_reads_create_and_others_do_not(fake, sdk):
    assert sdk.workspaces().total == 0
    assert fake.snapshot() == {}
    sdk.peers()
    before = fake.snapshot()
    assert list(before) == ["shop"]
    assert Peer("ann", sdk).representation() == ""
    assert Session("chat", sdk).messages().total == 0
    with pytest.raises(honcho.NotFoundError):
        Peer("ann", sdk).get_card()
    assert fake.snapshot() == before
    assert Peer("ann", sdk).chat("Who is this?") == fake.answer
    assert fake.snapshot() != before


def test_paging_through_a_batch_repeats_and_loses_rows(sdk):
    view = sdk.peer("ann").conclusions
    created = view.create([{"content": f"fact {n}"} for n in range(25)])
    listed = [row.id for row in view.list(size=10)]
    assert (len(listed), len(set(listed))) == (25, 24)
    assert len({row.created_at for row in created}) == 1
    assert {len(row.id) for row in created} == {21}
    assert any(row.id.startswith("-") for row in created)


def test_wildcards_list_every_pair_but_query_none(fake, sdk):
    fake.seed_conclusions("shop", [{"observer": who, "observed": "ann", "content": f"{who} tea"} for who in "ab"])
    everyone = Peer("*", sdk).conclusions_of("*")
    assert [row.content for row in everyone.list()] == ["b tea", "a tea"]
    assert everyone.query("tea") == []
    assert everyone.list(filters={"content": {"icontains": "%"}}).total == 0
    assert everyone.list(filters={"content": {"icontains": "*"}}).total == 2
    one_pair = Peer("a", sdk).conclusions_of("ann")
    assert len(one_pair.query("nonsense")) == 1
    assert one_pair.query("nonsense", distance=0.9) == []


@pytest.mark.parametrize("texts", [["x"] * 101, ["ok", "x" * 65_536], ["ok", "<|endoftext|>"]])
def test_a_refused_batch_stores_nothing(fake, sdk, texts):
    view = sdk.peer("ann").conclusions
    before = fake.snapshot()
    with pytest.raises(honcho.UnprocessableEntityError):
        view.create([{"content": text} for text in texts])
    assert fake.snapshot() == before


def test_peer_perspective_hides_all_but_the_last_turn(fake, sdk):
    ann, chat = sdk.peer("ann"), sdk.session("chat")
    for text in ("tea one", "tea two", "tea\0 three"):
        chat.add_messages(ann.message(text))
    assert [hit.content for hit in sdk.search("tea", filters={"peer_perspective": "ann"})] == ["tea three"]
    assert len(sdk.search("nonsense", filters={"session_id": {"in": ["chat"]}})) == 3
    fake.reject_filters = {"session_id"}
    with pytest.raises(honcho.UnprocessableEntityError):
        sdk.search("tea", filters={"AND": [{"session_id": "chat"}]})


def test_session_peers_stop_at_fifty(sdk):
    crowd = sdk.session("crowd")
    crowd.add_peers([f"p{n}" for n in range(60)])
    assert len(crowd.peers()) == 50


def test_summary_and_queue(fake, sdk):
    fake.set_summary("shop", "chat", "About tea.")
    fake.queue["pending"] = 3
    assert Session("chat", sdk).summaries().short_summary.content == "About tea."
    assert Session("chat", sdk).context().summary.content == "About tea."
    assert sdk.queue_status().pending_work_units == 3


def test_wrong_and_narrow_keys_both_give_401(fake):
    fake.keys = {"admin": None, "narrow": "shop"}
    assert connect(fake, key="narrow").peers().total == 0
    assert connect(fake, key="admin").workspaces().total == 1
    for call in connect(fake).peers, connect(fake, key="narrow").workspaces, connect(fake, "other", "narrow").peers:
        with pytest.raises(honcho.AuthenticationError):
            call()


@pytest.mark.parametrize("after_write", [False, True])
@pytest.mark.parametrize("status", [502, "drop", "half", "html"])
def test_a_failed_write_may_have_landed(fake, sdk, status, after_write):
    chat, message = sdk.session("chat"), sdk.peer("ann").message("hello")
    fake.fail("/messages$", status, skip=1, times=1, after_write=after_write)
    chat.add_messages(message)
    with pytest.raises(honcho.ServerError if status == 502 else honcho.ConnectionError):
        chat.add_messages(message)
    chat.add_messages(message)
    assert len(fake.messages("shop")) == 2 + after_write


def test_heal_releases_a_delayed_request(fake, sdk):
    fake.fail("/list", None, delay=60)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(sdk.workspaces)
        while not (fake.requests or waiting.done()):
            time.sleep(0.005)
        assert not waiting.done()
        fake.heal()
        assert waiting.result().total == 0


def test_a_restart_drops_connections_and_keeps_data(fake, sdk):
    sdk.peer("ann")
    fake.stop()
    with pytest.raises(honcho.ConnectionError):
        sdk.peers()
    fake.start()
    assert [peer.id for peer in sdk.peers()] == ["ann"]
