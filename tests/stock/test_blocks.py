from hypothesis import given
from hypothesis import strategies as st

from inspector.diagnose.stock.blocks import pieces

HERMES = """## Session Summary
They talked about tea.

## User Representation
## Explicit Observations

[2026-05-08 13:56:00] Ada likes oolong

## Deductive Observations

[2026-05-08 13:56:00] Ada drinks tea
   Premises:
   - Ada likes oolong


## Inductive Observations

 **Pattern** [high]: Ada rises early
   **Type**: behavior
   **Sources**:
   - Ada ran at six
   - ... and 2 more


## User Peer Card
Name: Ada

## AI Self-Representation
## Contradictions

 **CONTRADICTION**: Hermes is brief and wordy


Ada wants short answers.

- She said so twice."""


def test_hermes_block():
    assert pieces(HERMES) == [
        ("summary", "They talked about tea.", False),
        ("text", "Ada likes oolong", False),
        ("text", "Ada drinks tea", False),
        ("text", "Ada likes oolong", False),
        ("text", "Ada rises early", False),
        ("text", "Ada ran at six", False),
        ("card", "Name: Ada", False),
        ("text", "Hermes is brief and wordy", True),
        ("dialectic", "Ada wants short answers.", False),
        ("dialectic", "- She said so twice.", False),
    ]


def test_an_answer_after_the_card_is_no_card_line():
    found = pieces("## User Peer Card\nName: Ada\nLives in Porto\n\nAda is tired.")
    assert [piece.kind for piece in found] == ["card", "card", "dialectic"]


def test_claude_prompt_block():
    block = (
        "[Honcho Memory for ada]: Relevant conclusions: likes a | b;    Premises:;    - drinks tea"
        " | Conclusions about the assistant (claude): is brief | Profile: Name: Ada; In Porto"
        " | Dialectic recall: Tea; mostly.\nHoncho memory tools are available."
    )
    assert pieces(block) == [
        ("text", "likes a | b", False),
        ("text", "drinks tea", False),
        ("text", "is brief", True),
        ("card", "Name: Ada", False),
        ("card", "In Porto", False),
        ("dialectic", "Tea; mostly.", False),
        ("text", "Honcho memory tools are available.", False),
    ]


def test_claude_start_block():
    block = (
        "[Honcho Memory for ada]: Use your memory.\n\nSession summary: Tea talk.\n\n"
        "Honcho stored representation of the user:\n## Explicit Observations\n\n[2026-05-08 13:56:00] likes tea\n\n"
        "Profile: Name: Ada"
    )
    assert [piece[:2] for piece in pieces(block)] == [
        ("text", "Use your memory."),
        ("summary", "Tea talk."),
        ("text", "likes tea"),
        ("card", "Name: Ada"),
    ]


FRAGMENTS = st.sampled_from([*HERMES.split("\n"), "\n", "\n\n", "; ", " | ", "Profile:", "Dialectic recall:"])


@given(st.sampled_from(["", "[Honcho Memory for ada]: "]), st.lists(FRAGMENTS | st.text()))
def test_every_line_stands_in_its_block(opening, fragments):
    block = opening + "".join(fragments)
    assert all(piece.text and piece.text in block for piece in pieces(block))
