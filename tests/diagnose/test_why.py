import pytest

from inspector.diagnose.why import Cause, pick_turn, why
from inspector.model import Conclusion, Peer, Scope, Turn, stamp
from inspector.provider.capture import Capture
from inspector.provider.courier import Courier
from inspector.service import edits
from tests.world import BICYCLE, TEA


def cause(world, text, prompt="Which green tea?", **settings):
    world.conversation(**settings).turn(prompt)
    answer = why(world.service(), text, pick_turn(world.service()))
    assert answer.evidence
    assert answer.fix
    return answer.cause


def test_told_by_text_by_words_or_by_id(world):
    assert cause(world, TEA) is Cause.TOLD
    turn = pick_turn(world.service())
    assert {why(world.service(), text, turn).cause for text in ("TEA, green", world.tea.id)} == {Cause.TOLD}


def test_never_said(world):
    world.say("I play the piano")
    assert cause(world, "Ada plays the tuba") is Cause.NEVER_SAID


def test_said_but_not_saved(world):
    world.conversation(save_messages=False).turn("I play the tuba")
    assert cause(world, "plays the tuba") is Cause.NOT_SAVED
    assert "save_messages" in why(world.service(), "tuba", pick_turn(world.service())).evidence


def test_said_but_still_in_the_outbox(remote):
    service = remote.service()
    Capture(service, remote.identity(), Courier(service)).exchange("1", "I play the tuba")
    assert cause(remote, "plays the tuba") is Cause.NOT_SAVED


def test_saved_but_not_derived_yet(world):
    world.say("I play the tuba")
    assert cause(world, "Ada plays the tuba") is Cause.NOT_DERIVED
    world.derive("Ada plays the tuba")
    assert why(world.service(), "tuba", pick_turn(world.service())).cause is Cause.NOT_DERIVED


def test_held_in_another_scope(world):
    world.derive("Ada plays the tuba", scope=Scope("hermes", "ada"))
    world.set_card("Owns a parrot", scope=Scope("hermes", "ada"))
    assert cause(world, "tuba") is cause(world, "parrot") is Cause.OTHER_SCOPE


def test_held_in_another_workspace(world):
    other = world.service().at("work").backend
    other.create([Peer("ada")])
    other.add_conclusions([Conclusion("", "ada", "ada", "Ada plays the tuba")])
    assert cause(world, "tuba") is Cause.OTHER_WORKSPACE


def test_ranked_too_low(world):
    world.derive("Ada drank tea with Rui")
    assert cause(world, "with Rui", recall_limit=1) is cause(world, BICYCLE) is Cause.RANKED_LOW


def test_over_budget(world):
    assert cause(world, TEA, context_tokens=10) is Cause.OVER_BUDGET


def test_already_in_context(world):
    world.conversation().turn("green tea?")
    assert cause(world, TEA) is cause(world, TEA, "ok") is Cause.IN_CONTEXT


@pytest.mark.parametrize(
    ("prompt", "settings", "rule"), [("ok", {}, "trivial"), ("tea?", {"recall_mode": "tools"}, "recall_mode")]
)
def test_skipped_by_a_rule_that_is_named(world, prompt, settings, rule):
    assert cause(world, TEA, prompt, **settings) is Cause.SKIPPED
    assert rule in why(world.service(), TEA, pick_turn(world.service())).evidence


def test_late(remote):
    remote.fake.fail("/query", None, delay=60)
    assert cause(remote, TEA, first_turn_base_wait=0.1) is Cause.LATE


def test_failed_even_while_the_server_is_still_down(remote):
    remote.fake.fail("/query")
    assert cause(remote, TEA) is Cause.FAILED
    remote.fake.stop()
    assert cause(remote, TEA) is Cause.FAILED


def test_removed(world):
    edits.delete(world.service(), [world.tea])
    assert cause(world, TEA) is Cause.REMOVED


def test_a_stock_record_cannot_tell(world):
    turn = Turn("hermes", "talk", 1, "tea?", created_at=stamp(), source="state.db", observer="ada", observed="ada")
    assert why(world.service(), TEA, turn).cause is Cause.UNKNOWN
