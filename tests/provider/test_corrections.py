import random
import time

import pytest

from inspector.model import Kind, Outcome
from inspector.service import edits, history
from tests.world import ADA, PORTO

LISBON = "Ada lives in Lisbon"


def corrections(turn):
    return [line.text for line in turn.lines if line.kind is Kind.CORRECTION]


def test_each_conversation_that_was_told_gets_one_correction(world):
    told, other = world.conversation(), world.conversation("c2")
    told.turn("Do I live in Porto?")
    new = edits.edit(world.service(), [world.porto], LISBON)
    turn = told.turn("ok")
    assert corrections(turn) == [f'"{PORTO}" is wrong. It is now: "{LISBON}"']
    assert turn.lines[0].id == new.id
    assert told.turn("Do I live in Lisbon?").injected == other.turn("ok").injected == ""
    history.undo(world.service())
    assert corrections(told.turn("ok")) == [f'"{LISBON}" is wrong. It is now: "{PORTO}"']


def test_a_delete_is_withdrawn_and_its_undo_puts_it_back(world):
    conversation = world.conversation()
    conversation.turn("Do I live in Porto?")
    edits.delete(world.service(), [world.porto])
    assert corrections(conversation.turn("ok")) == [f'"{PORTO}" no longer holds.']
    history.undo(world.service())
    assert corrections(conversation.turn("ok")) == [f'This holds after all: "{PORTO}"']


def test_a_change_that_alters_nothing_for_the_model_sends_nothing(world):
    service, conversation = world.service(), world.conversation()
    world.derive(PORTO)
    [line] = conversation.turn("Do I live in Porto?").lines
    edits.edit(service, service.find([line.id]), LISBON)
    history.undo(service)
    edits.delete(service, service.find([service.journal.changes.current_id(service.place, line.id)]))
    assert conversation.turn("ok").injected == ""
    edits.delete(service, [row for row in service.conclusions() if row.content == PORTO])
    assert corrections(conversation.turn("ok")) == [f'"{PORTO}" no longer holds.']


def test_a_line_of_the_system_prompt_is_corrected_without_changing_it(world):
    world.set_card("Name: Ada", "Owns a parrot", "Lives in Porto")
    service, conversation = world.service(), world.conversation()
    opening = conversation.opening().injected
    edits.set_card(service, service.card(ADA), ["Name: Ada", "Lives in Porto"])
    assert corrections(conversation.turn("ok")) == ['"Owns a parrot" no longer holds.']
    edits.set_card(service, service.card(ADA), ["Name: Ada", "Lives in Lisbon"])
    assert conversation.turn("zzz?").injected.count("Lives in Lisbon") == 1
    conversation.rewound()  # the corrections may be gone, but the system prompt is not
    assert len(corrections(conversation.turn("ok"))) == 2
    assert conversation.opening().injected == opening


def test_nothing_that_was_in_flight_brings_a_removed_line_back(remote):
    remote.set_card("Name: Ada", "Owns a parrot")
    remote.fake.answer = "Ada has a parrot."
    remote.fake.fail("/chat$|/card$", None, delay=60, after_write=True, times=3)
    remote.fake.requests.clear()
    conversation = remote.conversation(dialectic_cadence=1)
    while len(remote.requests("/card")) + len(remote.requests("/chat")) < 3:
        time.sleep(0.01)
    edits.set_card(remote.service(), remote.service().card(ADA), ["Name: Ada"])
    remote.fake.heal()
    conversation.wait(20)
    turn = conversation.turn("ok")
    assert [line.text for line in turn.lines] == ["Name: Ada"]
    assert turn.dialectic.outcome is Outcome.DROPPED


def test_a_pending_answer_is_dropped_and_one_that_quoted_the_line_is_corrected(remote):
    remote.fake.answer = f"In short, {PORTO}."
    conversation = remote.conversation(dialectic_cadence=1)
    for _ in range(2):
        conversation.wait(20)
        conversation.turn("a question")
    conversation.wait(20)
    edits.delete(remote.service(), [remote.porto])
    turn = conversation.turn("ok")
    assert turn.dialectic.outcome is Outcome.DROPPED
    assert [line.kind for line in turn.lines] == [Kind.CORRECTION]


def test_corrections_stay_within_the_budget_and_none_is_lost(local):
    rows = local.derive(*(f"Ada collects the rare stamp number {n}" for n in range(30)))
    local.conversation(recall_limit=30).turn("rare stamp?")
    edits.delete(local.service(), rows)
    conversation = local.conversation(context_tokens=100)
    turns = [conversation.turn("ok") for _ in range(12)]
    assert max(turn.tokens for turn in turns) <= 100
    assert sum(len(corrections(turn)) for turn in turns) == 30


@pytest.mark.parametrize("seed", range(8))
def test_after_any_run_the_model_believes_only_what_is_stored_and_heard_nothing_twice(local, seed):
    service, conversation, dice = local.service(), local.conversation(), random.Random(seed)
    believed, changes = set(), 0
    for number in range(40):
        rows, action = service.conclusions(), dice.choice(["add", "edit", "delete", "undo", "turn", "turn"])
        if action == "add" or not rows:
            changes += bool(edits.add(service, ADA, f"Ada keeps widget {number}"))
        elif action == "edit":
            changes += bool(edits.edit(service, [dice.choice(rows)], f"Ada sold widget {number}"))
        elif action == "delete":
            changes += bool(edits.delete(service, [dice.choice(rows)]))
        elif action == "undo" and changes:
            changes -= bool(history.undo(service))
        else:
            for line in conversation.turn(dice.choice(["ok", "which widget?", "tea or bicycle?"])).lines:
                quoted = line.text.split('"')[1::2]
                if line.kind is Kind.CONCLUSION:
                    assert line.text not in believed
                    believed.add(line.text)
                elif line.text.startswith("This holds"):
                    believed.add(quoted[0])
                else:
                    believed.remove(quoted[0])
                    believed.update(quoted[1:])
            assert believed <= set(local.texts())
