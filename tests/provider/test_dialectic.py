from itertools import count

import pytest

from inspector.config.settings import Settings
from inspector.model import Kind, Outcome
from inspector.provider.policy import dialectic
from inspector.provider.policy.prompts import is_trivial
from inspector.provider.policy.state import State


@pytest.fixture
def remote(remote):
    numbers = count()
    remote.fake.answer = lambda _body: f"Answer {next(numbers)}."
    return remote


def play(conversation, *prompts):
    turns = []
    for prompt in prompts:
        conversation.wait(20)
        turns.append(conversation.turn(prompt))
    conversation.wait(20)
    return turns


def answers(turn):
    return [line.text for line in turn.lines if line.kind is Kind.DIALECTIC]


def asked(remote, field="query"):
    return [request.body[field] for request in remote.requests("/chat")]


def fired(turns):
    return [turn.turn for turn in turns if turn.call]


def test_rule_15_question_and_answer_are_clamped(remote):
    remote.fake.answer = lambda body: f"{len(body['query'])} " + "wordy " * 200
    conversation = remote.conversation(dialectic_cadence=1, dialectic_max_input_chars=300, dialectic_max_chars=50)
    *_, last = play(conversation, "first", "my dosage " * 100, "ok")
    assert "my dosage" in asked(remote)[1]
    assert len(asked(remote)[1]) <= 300
    assert len(answers(last)[0]) <= 50
    assert answers(last)[0].endswith(" wordy…")


@pytest.mark.parametrize(("cadence", "turns"), [(0, []), (1, [2, 3, 4, 5, 6, 7]), (2, [3, 5, 7]), (3, [4, 7])])
def test_rule_16_the_cadence_gates_alike_at_every_value(remote, cadence, turns):
    assert fired(play(remote.conversation(dialectic_cadence=cadence), *["a question"] * 7)) == turns
    assert len(asked(remote)) == len(turns) + bool(cadence)


def test_rule_17_turn_one_consumes_a_warm_up_of_full_depth(remote):
    [turn] = play(remote.conversation(dialectic_cadence=1, dialectic_depth=3), "a question")
    assert (answers(turn), turn.dialectic.fired_at, len(asked(remote))) == (["Answer 2."], 0, 3)


def test_rule_17_a_running_warm_up_goes_to_the_next_turn(remote):
    remote.fake.fail("/chat", None, delay=60)
    conversation = remote.conversation(dialectic_cadence=1, timeout=3000)
    assert conversation.turn("a question").dialectic.outcome is Outcome.IN_FLIGHT
    remote.fake.heal()
    assert answers(*play(conversation, "ok")) == ["Answer 0."]


def test_rule_17_turn_one_waits_if_asked_to(remote):
    remote.fake.fail("/chat", None, delay=0.3)
    assert answers(remote.conversation(dialectic_cadence=1, first_turn_dialectic_wait=20).turn("hi")) == ["Answer 0."]


def test_rule_18_one_call_at_a_time_until_it_counts_as_dead():
    settings = Settings(timeout=10)
    state, _, _ = dialectic.fire(State(turn=1), settings, "a question", 100)
    assert dialectic.fire(state._replace(turn=2), settings, "a question", 120)[2].outcome is Outcome.IN_FLIGHT
    state, ask, layer = dialectic.fire(state._replace(turn=2), settings, "a question", 121)
    assert ask.turn == 2
    assert "dead" in layer.reason
    assert dialectic.landed(state, 1, "from the dead call", 5)[0] == state


@pytest.mark.parametrize(("fired_at", "now", "kept"), [(3, 7, True), (3, 8, False), (0, 50, True)])
def test_rule_19_an_answer_goes_stale_but_the_warm_up_does_not(fired_at, now, kept):
    settings = Settings(dialectic_cadence=2)
    state, _, _ = dialectic.fire(State(turn=fired_at), settings, "a question", 0)
    state, _, _ = dialectic.landed(state, fired_at, "an answer", 5)
    _, answer, layer = dialectic.take(state._replace(turn=now), settings)
    assert answer.turn == fired_at if kept else layer.outcome is Outcome.STALE


def test_rule_20_empty_answers_widen_the_cadence_and_a_good_one_resets_it(remote):
    remote.fake.answer = None
    conversation = remote.conversation(dialectic_cadence=1)
    turns = play(conversation, *["a question"] * 45)
    assert fired(turns) == [1, 4, 8, 13, 19, 26, 34, 42]
    assert turns[2].dialectic.outcome is Outcome.BACKED_OFF
    remote.fake.answer = "At last."
    assert fired(play(conversation, *["a question"] * 7)) == [50, 51, 52]


def test_rule_20_a_failure_does_not_advance_the_cadence(remote):
    remote.fake.fail("/chat", skip=1, times=1)
    turns = play(remote.conversation(dialectic_cadence=3), *["a question"] * 8)
    assert fired(turns) == [4, 5, 8]
    assert turns[4].dialectic.outcome is Outcome.ERROR


def test_rule_21_only_non_empty_passes_feed_the_next(remote):
    replies = iter([None, "A draft.", None])
    remote.fake.answer = lambda _body: next(replies)
    conversation = remote.conversation(
        dialectic_cadence=5, dialectic_depth=3, dialectic_depth_levels=["minimal", "high"]
    )
    assert answers(*play(conversation, "a question")) == ["A draft."]
    first, second, third = asked(remote)
    assert first == second
    assert third.endswith("A draft.")
    assert asked(remote, "reasoning_level") == ["minimal", "high", "low"]


@pytest.mark.parametrize(
    ("settings", "levels"),
    [
        ({}, ["low", "medium", "medium", "high"]),
        ({"reasoning_level_cap": "medium"}, ["low", "medium", "medium", "medium"]),
        ({"reasoning_heuristic": False}, ["low"] * 4),
    ],
)
def test_rule_22_the_level_rises_with_the_prompt(remote, settings, levels):
    play(remote.conversation(dialectic_cadence=1, **settings), "first", *("x" * n for n in (119, 120, 399, 400)))
    assert asked(remote, "reasoning_level")[1:] == levels


@pytest.mark.parametrize("prompt", ["ok", "y", "Thanks!", "/compact", " OK, thanks. ", "👍", ""])
def test_rule_23_a_trivial_prompt_starts_nothing_but_gets_a_ready_answer(remote, prompt):
    conversation = remote.conversation(dialectic_cadence=1)
    play(conversation, "first", "second")
    remote.fake.requests.clear()
    [turn] = play(conversation, prompt)
    assert (answers(turn), turn.base.outcome, remote.fake.requests) == (["Answer 1."], Outcome.TRIVIAL, [])


@pytest.mark.parametrize("prompt", ["hi", "no, Lisbon", "/review my notes", "/etc/hosts is broken", "お茶", "why?"])
def test_rule_23_a_short_prompt_need_not_be_trivial(prompt):
    assert not is_trivial(prompt)


def test_rule_24_each_turn_has_a_liveness_snapshot_and_each_call_its_fate(remote):
    conversation = remote.conversation(dialectic_cadence=2)
    *_, third, _ = play(conversation, "one", "two", "three", "four")
    assert third.liveness == {
        "turn_count": 3,
        "last_dialectic_turn": 1,
        "pending_turn": None,
        "empty_streak": 0,
        "effective_cadence": 2,
        "in_flight": True,
        "in_flight_age": third.liveness["in_flight_age"],
        "level": "low",
        "cap": "high",
        "heuristic": True,
    }
    calls = {turn.turn: turn.call.outcome for turn in conversation.service.journal.turns.each() if turn.call}
    assert calls == {0: Outcome.INJECTED, 3: Outcome.INJECTED}
