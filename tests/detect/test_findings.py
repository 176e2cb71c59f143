"""What holds for every detector."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.service.detect.contradictions import contradictions
from inspector.service.detect.duplicates import duplicates
from inspector.service.detect.noise import noise
from tests.detect.rows import rows

each_detector = pytest.mark.parametrize("detect", [duplicates, noise, contradictions])
PAIRS = [
    json.loads(line)
    for path in sorted(Path(__file__).parents[2].glob("benchmarks/data/pairs-*.jsonl"))
    for line in path.read_text().splitlines()
]
WORDS = sorted({*pair["a"].split() for pair in PAIRS if pair["label"] == "conflict"})


@each_detector
@given(st.lists(st.text() | st.lists(st.sampled_from(WORDS), max_size=6).map(lambda words: "Mira " + " ".join(words))))
def test_any_text_gives_well_formed_findings(detect, texts):
    for found in detect(rows(*texts, *texts)):
        assert found.keep in (None, found.ids[0])
        assert found.texts == tuple((texts * 2)[int(id)] for id in found.ids[:5])
        assert len(set(found.ids)) == len(found.ids)


@each_detector
def test_keys_outlive_ids_and_hold_no_text(detect):
    given = rows("Mira uses vim.", "Mira uses vim", "Mira uses emacs.", "Mira said hello.")
    [before], [after] = detect(given), detect([row._replace(id=f"new{row.id}") for row in reversed(given)])
    assert before.key == after.key
    int(before.key.removeprefix(f"{before.kind}:"), 16)


@each_detector
def test_progress_can_cancel(detect):
    def cancel(done, total):
        if done:
            raise InterruptedError(done, total)

    with pytest.raises(InterruptedError) as stopped:
        list(detect(rows(*[f"Mira owns volume {n}." for n in range(3000)]), cancel))
    assert stopped.value.args == (1000, 3000)


@pytest.mark.parametrize(
    ("detect", "label", "precision", "recall"),
    [(duplicates, "near", 0.98, 0.85), (contradictions, "conflict", 0.9, 0.6)],
)
def test_quality_on_labelled_pairs(detect, label, precision, recall):
    found = [pair["label"] for pair in PAIRS if list(detect(rows(pair["a"], pair["b"])))]
    assert found.count(label) >= precision * len(found)
    assert found.count(label) >= recall * sum(pair["label"] == label for pair in PAIRS)
