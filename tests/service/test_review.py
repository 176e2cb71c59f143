import pytest

from inspector.errors import InspectorError
from inspector.model import Scope
from inspector.service import edits, history, review
from inspector.service.detect.judge import Judge
from tests.world import ADA, PORTO, TEA


def found(world, kind):
    service = world.service()
    return review.ranked(service, list(review.review(service, kind, "ada", models=False)))


def test_what_is_injected_most_comes_first_and_copies_are_kept_apart(world):
    world.derive(TEA, TEA, PORTO + ".")
    world.derive(TEA, PORTO, scope=Scope("hermes", "ada"))
    assert [len(each.ids) for each in found(world, "duplicates")] == [3, 2]
    world.conversation().turn("do I live in Porto?")
    assert [len(each.ids) for each in found(world, "duplicates")] == [2, 3]


def test_keeping_the_best_corrects_no_agent_and_is_one_undo(world):
    world.derive("Ada really likes green tea.", TEA, PORTO)
    before, conversation = world.texts(), world.conversation()
    conversation.turn("green tea in Porto?")
    review.keep_best(world.service(), found(world, "duplicates"))
    assert found(world, "duplicates") == found(world, "returned") == []
    assert conversation.turn("ok").injected == ""
    history.undo(world.service())
    assert world.texts() == before


def test_a_dismissal_holds_as_the_noise_grows(world):
    world.derive(*(f"Ada is asking about step {n}" for n in range(30)))
    [noise] = found(world, "noise")
    assert len(noise.ids) == 30
    review.dismiss(world.service(), [noise])
    world.derive("Ada is asking about step 99")
    assert found(world, "noise") == []


def test_secrets_are_found_everywhere_and_shown_masked(world):
    key = "sk-ant-api03-" + "Zx9" * 20
    world.derive(f"Ada's key is {key}")
    world.set_card(f"Key: {key}")
    world.say(f"my key is {key}")
    findings = found(world, "secrets")
    assert len(findings) == 3
    assert key[:20] not in str(findings)
    assert all("Rotate" in each.reason for each in findings)


def test_what_was_removed_and_derived_again_is_found_and_not_injected(world):
    service = world.service()
    world.set_card("Owns a parrot")
    edits.set_card(service, service.card(ADA), [])
    edits.delete(service, [world.porto])
    [again] = world.derive(PORTO + ".")
    world.set_card("Owns a parrot")
    assert [each.ids for each in found(world, "returned")] == [(again.id,), ("card:ada/ada",)]
    turn = world.conversation().turn("do I live in Porto?")
    assert "Porto" not in turn.injected
    assert "parrot" not in turn.injected
    assert "2 removed before and derived again" in turn.base.reason
    edits.add(service, ADA, PORTO)
    assert "Porto" in world.conversation("c2").turn("do I live in Porto?").injected


def test_a_conclusion_whose_session_is_gone_is_flagged(local):
    local.derive("kept", session="s1")
    [row] = local.derive("orphan", session="deleted")
    assert [each.ids for each in found(local, "orphans")] == [(row.id,)]


@pytest.mark.skipif(Judge.available(), reason="the semantic extra is installed")
def test_without_the_extra_one_line_says_how_to_get_it(local):
    with pytest.raises(InspectorError, match="semantic"):
        found(local, "similar")
