"""What must be in none of our files: keys, secrets and purged text."""

import sqlite3
import threading
from contextlib import closing

import pytest

from inspector.journal.scrub import Scrubber
from inspector.model import PURGED, Omission
from inspector.provider.capture import Capture
from inspector.provider.courier import Courier
from inspector.provider.tools import Tools
from inspector.service import edits, purge
from inspector.text import clamp
from tests.stock.records import Claude
from tests.world import ADA, our_files

KEY, SECRET = "hch-" + "k3Y9" * 8, "ghp_" + "a1B2" * 9
TEXTS = [
    "Ada hides the zeppelin plans.",
    'Ada said "the\\zeppelin"\n\tis <b>hers</b>',
    "İçi dolu ürün 緑茶 zeppelin ß",
    "Ada's zeppelin " + "goes on and on " * 30,
    f"Ada's zeppelin opens with {SECRET}",
]


def gone():
    return b"zeppelin" not in our_files().lower()


def test_no_key_and_no_secret_is_in_any_request_file_or_output(remote, home, tmp_path):
    (home / "inspector").mkdir(exist_ok=True)
    (config := tmp_path / "config.toml").write_text(f'base_url = "{remote.fake.url}"\napi_key = "{KEY}"')
    remote.where, remote.fake.keys, remote.fake.answer = {"config": config}, {KEY: None}, f"She uses {SECRET}"
    service, said = remote.service("hermes"), f"deploy with {SECRET} please"
    conversation = remote.conversation(dialectic_cadence=1)
    tools, courier = Tools(service, remote.identity()), Courier(service).start()
    capture, shown = Capture(service, remote.identity(), courier, gather=0), []
    for number in range(2):
        shown.append(conversation.turn(said))
        conversation.wait(10)
        capture.exchange(f"turn {number}", said, said)
        capture.note(f"tool {number}", said, "tool")
    for name, argument in [
        ("search", "query"),
        ("reasoning", "query"),
        ("conclude", "conclusion"),
        ("context", "peer"),
    ]:
        shown.append(tools.call(f"honcho_{name}", {argument: said}))
    shown.append(tools.call("honcho_profile", {"card": [said]}))
    courier.close(10)
    assert len(remote.fake.messages("shop")) == 6
    export = tmp_path / "shop.jsonl"
    commands = f"config; status; doctor; outbox; history; turns --full; why deploy; export {export}".split(";")
    for broken in (False, True):
        if broken:
            remote.fake.fail("", 422, body={"detail": f"bad header Bearer {KEY}"})
            shown.append(conversation.turn("And what about green tea?"))
        shown += [remote.run(*command.split(), *more).output for command in commands for more in ([], ["--json"])]
    sent = [(request.path, request.query, request.body) for request in remote.fake.requests]
    for secret in (KEY, SECRET):
        assert secret not in repr([shown, sent, export.read_text()])
        assert secret.encode() not in our_files()


@pytest.mark.parametrize("text", TEXTS, ids=range(len(TEXTS)))
def test_a_purge_reaches_every_record(world, home, text):
    service = world.service()
    [first] = world.derive("Ada owns an airship", level="inductive")
    corrected = world.conversation("corrected")
    corrected.turn("Who owns an airship?")
    row = edits.edit(service, [first], text)
    assert "zeppelin" in corrected.turn("ok").injected
    world.derive(*(f"step {n}" for n in range(7)))
    row = edits.edit(service, [edits.edit(service, [row], "newest")], text)
    if world.fake:
        world.fake.answer = f"I know this: {text} That is all."
    opened = world.conversation("opened", dialectic_cadence=1)
    assert "zeppelin" in opened.opening().injected
    opened.turn(f"Is it true that {text.upper() if text.isascii() and SECRET not in text else text}?")
    opened.wait(10)
    courier = Courier(service)
    Capture(world.service(write_frequency="session"), world.identity(), courier).exchange("unsent", f"So {text}", text)
    Claude(home).turn("What does she hide?", text)
    assert "zeppelin" in world.run("turns", "--of", "claude", "--full").stdout

    world.json("conclusions", "delete", row.id, "--purge", "--yes")
    assert gone()
    for conversation in (corrected, opened):
        assert "erased a fact" in conversation.turn("ok").injected
    Claude(home, "read later").turn("What does she hide?", text)
    assert "zeppelin" not in world.run("turns", "--full").stdout
    courier.close(10)
    assert gone()


def test_a_recall_that_lands_after_a_purge_leaves_no_trace(remote):
    [row] = remote.derive(TEXTS[0])
    conversation, asked, purged = (
        remote.conversation(recall_wait=0, first_turn_base_wait=0),
        *[threading.Event() for _ in "12"],
    )
    recall = conversation.service.recall

    def slow(*arguments):
        rows = recall(*arguments)
        asked.set()
        purged.wait(10)
        return rows

    conversation.service.recall = slow
    conversation.turn("Who hides the plans?")
    asked.wait(10)
    purge.purge(remote.service(), [row])
    purged.set()
    conversation.wait(10)
    assert gone()


def test_a_turn_that_a_locked_journal_held_back_is_scrubbed_too(remote):
    [row] = remote.derive(TEXTS[0])
    conversation = remote.conversation()
    conversation.wait(10)
    with closing(sqlite3.connect(remote.service().config.journal)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "zeppelin" in conversation.turn("Who hides the plans?").injected
    purge.purge(remote.service(), [row])
    assert "erased a fact" in conversation.turn("ok").injected
    assert gone()


def test_a_purged_text_that_is_derived_again_stays_off_the_timeline(remote):
    purge.purge(remote.service(), remote.derive(TEXTS[0]))
    remote.derive(TEXTS[0])
    turn = remote.conversation().turn("Who hides the plans?")
    assert [(line.text, line.omission) for line in turn.left_out] == [(PURGED, Omission.RETURNED)]
    assert gone()


def test_a_correction_that_overtakes_the_scrub_quotes_nothing(local, monkeypatch):
    row, conversation, told = edits.add(local.service(), ADA, TEXTS[0]), local.conversation(), []
    conversation.turn("Who hides the plans?")
    monkeypatch.setattr(purge, "scrub", lambda *_: told.append(conversation.turn("ok").injected))
    purge.purge(local.service(), [row])
    assert ["erased a fact" in text and "zeppelin" not in text for text in told] == [True]


def test_a_quotation_is_scrubbed_wherever_it_was_cut():
    text = "Ada keeps the zeppelin plans under the third stair of the cellar"
    cuts = [f"So: {clamp(text, 30)} ok", f"…{text[14:]} ok", f"…{text[10:40]}…"]
    assert Scrubber([text]).clean({"lines": cuts, "id": text}) == {
        "lines": [f"So: {PURGED}… ok", f"…{PURGED} ok", f"…{PURGED}…"],
        "id": text,
    }
