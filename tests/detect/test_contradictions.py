import pytest

from inspector.service.detect.contradictions import contradictions
from tests.detect.rows import ids, rows


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Mira uses vim.", "Mira uses emacs."),
        ("Mira likes green tea.", "Mira no longer likes green tea."),
        ("Mira drinks black coffee every morning.", "Mira doesn't drink coffee."),
        ("Mira sings in a choir.", "Mira quit the choir."),
        ("Mira lives in Porto.", "The user moved to Lisbon."),
        ("Mira was born in March.", "Mira was born in May."),
        ("Mira's manager is Priya.", "Mira reports to Daniel."),
        ("Mira's standup is at 9:30.", "Mira's standup was moved to 10:15."),
        ("Mira prefers tea to coffee.", "Mira prefers coffee to tea."),
    ],
)
def test_the_newer_statement_is_marked(old, new):
    for given in rows(old, new), rows(old, new)[::-1]:
        [found] = contradictions(given)
        assert (found.ids, found.keep, found.texts) == (("1", "0"), "1", (new, old))


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Mira lives in Porto.", "Mira lives in Portugal."),
        ("Mira lived in Porto.", "Mira no longer lives in Porto."),
        ("Mira likes jazz.", "Mira likes folk."),
        ("Mira likes jazz.", "Mira's father doesn't like jazz."),
        ("Mira likes books.", "Mira doesn't like used books."),
        ("Mira keeps bees.", "Mira keeps bee notes."),
        ("Mira likes baseball.", "Mira likes baseball hats."),
        ("Mira ran 5 km.", "Mira ran 10 km."),
        ("Mira has a call at 3.", "Mira has a call at 5."),
        ("Mira is learning Spanish.", "Mira doesn't know Spanish."),
        ("Mira is asking about step 1", "Mira is asking about step 2"),
    ],
)
def test_both_can_hold(a, b):
    assert ids(contradictions(rows(a, b))) == []


def test_scopes_are_not_compared():
    assert ids(contradictions(rows("Mira uses vim.") + rows("Mira uses emacs.", observer="helper"))) == []


def test_a_statement_that_agrees_with_the_newest_is_left_out():
    given = rows("Mira lives in Lyon.", "Mira lives in Nice.", "Mira resides in Lyon.")
    assert ids(contradictions(given)) == [("2", "1")]


def test_a_log_of_readings_is_no_contradiction():
    assert ids(contradictions(rows(*[f"Mira's pulse is {n}." for n in range(60, 90)]))) == []


def test_what_honcho_marked_is_listed():
    [found] = contradictions(rows("Mira gave two different ages.", level="contradiction"))
    assert (found.ids, found.keep) == (("0",), None)
