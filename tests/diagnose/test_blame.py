import threading

from inspector.diagnose import blame, demo
from inspector.diagnose.cost import cost, plot
from inspector.diagnose.replay import compare, preview, replay
from inspector.model import Kind, Scope
from inspector.service import Service, edits, history
from tests.world import BICYCLE, PORTO, TEA


def test_a_line_leads_to_its_conclusion_through_later_changes(world):
    service, turn = world.service(), world.conversation().turn("Do I live in Porto?")
    [line] = turn.lines
    assert blame.source(service, turn, line) == blame.Source(world.porto)
    new = edits.edit(service, [world.porto], "Ada lives in Lisbon")
    assert blame.source(service, turn, line).conclusion == new
    edits.delete(service, [new])
    assert "deleted since, by change 2" in blame.source(service, turn, line).note
    history.undo(service)
    history.undo(service)
    assert blame.source(service, turn, line).conclusion.content == PORTO


def test_a_card_line_leads_to_its_place_and_earlier_lines_are_known(world):
    world.set_card("Name: Ada", "Owns a <b>parrot</b>")
    service, conversation = world.service(), world.conversation()
    opening = conversation.opening()
    assert blame.source(service, opening, opening.lines[1]).card_line == 1
    conversation.turn("green tea?")
    assert [number for number, _ in blame.earlier(service, conversation.turn("ok"))] == [0, 0, 1]
    conversation.compacted()
    assert blame.earlier(service, conversation.turn("ok")) == []


def test_a_conclusion_shows_its_injections_copies_and_likely_sources(world):
    world.say("Nice weather", "I play the tuba on Sundays")
    [row], [copy] = world.derive("Ada plays the tuba"), world.derive("Ada plays the tuba", scope=Scope("hermes", "ada"))
    for name in "ab":
        world.conversation(name).turn("Who plays the tuba?")
    replay(world.service(), "s1", "ada")
    found = blame.provenance(world.service(), row)
    assert (found.times, found.copies) == (2, [copy])
    assert [said.content for said in found.messages] == ["I play the tuba on Sundays"]


def test_a_replay_writes_no_memory_and_pays_only_when_asked(remote):
    remote.say("Which green tea?", "ok", "My red bicycle?")
    before = remote.fake.snapshot()
    turns = replay(remote.service(), "s1", "ada")
    assert [[line.text for line in turn.lines] for turn in turns] == [[], [TEA], [], [BICYCLE]]
    assert remote.requests("/chat") == []
    assert (
        sum(cost(replay(remote.service(), "s1", "ada", dialectic=True)).dialectic_calls)
        == len(remote.requests("/chat"))
        == 2
    )
    assert remote.fake.snapshot() == before


def test_two_replays_are_compared_line_by_line(local):
    local.say("Which green tea?", "My red bicycle?")
    differences = compare(replay(local.service(), "s1", "ada"), replay(local.service(context_cadence=2), "s1", "ada"))
    assert [[line.text for line in each.lost] for each in differences] == [[], [], [BICYCLE]]


def test_a_preview_leaves_no_trace(remote):
    service, conversation = remote.service(), remote.conversation()
    turn = conversation.turn("green tea?")
    revision = service.journal.turns.revision()
    assert TEA in preview(service, "green tea?", "ada").injected
    assert preview(service, "green tea?", after=turn).injected == ""
    assert BICYCLE in preview(service, "red bicycle?", after=turn).injected
    assert (service.journal.turns.revision(), remote.requests("/chat")) == (revision, [])
    assert BICYCLE in conversation.turn("red bicycle?").injected


def test_a_plot_tells_nothing_from_unknown():
    assert plot([0, None, 1, 80], 10) == "·?▁█"
    assert len(plot(list(range(1000)), 30)) == 30


def test_the_demo_tells_the_story_of_a_wrong_line_and_its_fix(tmp_path):
    config = demo.create(tmp_path)
    turns, service = demo.play(config, threading.Event(), pace=0), Service(config)
    *_, last = (next(turns) for _ in range(len(demo.SCRIPT) + 1))
    [wrong] = [line for line in last.lines if "Porto" in line.text]
    edits.edit(service, service.find([wrong.id]), "Ada's home is in Lisbon.")
    assert next(turns).lines[0].kind is Kind.CORRECTION
