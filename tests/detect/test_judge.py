"""With the semantic extra, these download the default models."""

import pytest

from inspector.errors import InspectorError
from inspector.service.detect.contradictions import contradictions
from inspector.service.detect.judge import DEFAULT_EMBEDDER, DEFAULT_ENTAILER, Judge
from inspector.service.detect.similar import similar
from tests.detect.rows import ids, rows

needs_extra = pytest.mark.skipif(not Judge.available(), reason="needs the semantic extra")
TEA = rows("Mira likes green tea.", "Mira enjoys green tea.", "Mira no longer likes green tea.")


class Memo(dict):
    remember = dict.update

    def verdicts(self, keys):
        return {key: self[key] for key in keys if key in self}


@pytest.fixture(scope="module")
def judge():
    judge = Judge(DEFAULT_EMBEDDER, DEFAULT_ENTAILER, Memo())
    list(similar(TEA, judge))  # loads the models before a test's empty HOME hides their cache
    return judge


@pytest.mark.skipif(Judge.available(), reason="the semantic extra is installed")
def test_without_the_extra_one_line_says_how_to_get_it():
    with pytest.raises(InspectorError, match=r"^[^\n]*\.\[semantic\][^\n]*$"):
        Judge(DEFAULT_EMBEDDER, DEFAULT_ENTAILER, Memo())


@needs_extra
def test_a_paraphrase_is_offered_and_its_negation_is_not(judge, capfd):
    assert [(found.ids, found.keep) for found in similar(TEA, judge)] == [(("0", "1"), "0")]
    assert capfd.readouterr().out == ""


@needs_extra
def test_overlaps_are_found_among_other_facts(judge):
    filler = [f"Mira owns volume {n} of the encyclopedia." for n in range(140)]
    given = rows("Mira bought a house.", *filler, "The user purchased a home.")
    assert ids(similar(given, judge)) == [("0", "141")]


@needs_extra
def test_the_judge_finds_what_the_rules_miss(judge):
    given = rows("Mira is a vegetarian.", "Mira eats steak every week.", "Mira likes jazz.", "Mira likes folk.")
    assert ids(contradictions(given)) == []
    assert ids(contradictions(given, judge=judge)) == [("1", "0")]


@needs_extra
def test_no_pair_is_judged_twice(judge):
    again = Judge(DEFAULT_EMBEDDER, DEFAULT_ENTAILER, judge.memo)
    assert ids(similar(TEA, again)) == [("0", "1")]
    assert "_entailer" not in vars(again)
    assert "tea" not in str(judge.memo)


@needs_extra
@pytest.mark.parametrize("broken", ["embedder", "entailer"])
def test_a_model_that_cannot_be_loaded_is_named(judge, tmp_path, broken):
    models = {"embedder": DEFAULT_EMBEDDER, "entailer": DEFAULT_ENTAILER, broken: str(tmp_path)}
    with pytest.raises(InspectorError, match=f"Can't load the model {tmp_path}"):
        list(similar(TEA, Judge(**models, memo=Memo())))


@needs_extra
def test_an_entailer_must_know_entailment(judge):
    with pytest.raises(InspectorError, match="not an entailment model"):
        list(similar(TEA, Judge(DEFAULT_EMBEDDER, DEFAULT_EMBEDDER, Memo())))
