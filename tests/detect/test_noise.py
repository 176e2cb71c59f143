import pytest

from inspector.service.detect.noise import noise
from tests.detect.rows import ids, rows


def steps(count):
    return [f"Mira is asking about step {n}" for n in range(count)]


def test_thousands_go_in_one_finding_and_lasting_facts_stay():
    [found] = noise(rows(*steps(2000), *[f"Mira owns a copy of volume {n}." for n in range(1000)]))
    assert found.ids == tuple(map(str, range(2000)))
    assert found.keep is None
    assert "2,000 conclusions" in found.reason


def test_the_key_holds_as_the_group_grows_but_not_in_another_scope():
    [few], [many], [other] = noise(rows(*steps(1))), noise(rows(*steps(50))), noise(rows(*steps(1), observer="helper"))
    assert few.key == many.key != other.key


@pytest.mark.parametrize(
    "text",
    [
        "The user said hello.",
        "Mira thanked the assistant.",
        "Mira is currently waiting for the build to finish.",
        "Mira is looking at log entry 45.",
        "Mira wants to continue.",
        "Mira is on step 4 of the installer.",
        "Mira asked how to list files.",
        "Mira is tired right now.",
    ],
)
def test_passing_states(text):
    assert ids(noise(rows(text))) == [("0",)]


@pytest.mark.parametrize(
    "text",
    [
        "Mira asked to be called Captain.",
        "Mira is asking for short answers from now on.",
        "Mira asked about insulin for her diabetes.",
        "Mira is waiting for a kidney transplant.",
        "Mira is reading 1984.",
        "Mira is running 5 km a day.",
        "Mira wants to continue studying law.",
        "Mira takes bus line 12 to work.",
    ],
)
def test_lasting_facts(text):
    assert ids(noise(rows(*[text] * 30))) == []
