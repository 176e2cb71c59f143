import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.service.detect.duplicates import duplicates
from tests.detect.rows import ids, rows


@pytest.mark.parametrize(
    "other",
    [
        "mira keeps two bikes in the garage",
        "Mira keeps 2 bikes in her garage.",
        "In the garage, Mira keeps two bikes.",
        "The user is keeping two bikes in the garage.",
        "Mira told the assistant that she keeps two bikes in the garage.",
    ],
)
def test_the_plain_wording_is_kept(other):
    [found] = duplicates(rows(other, "Mira keeps two bikes in the garage."))
    assert set(found.ids) == {"0", "1"}
    assert found.keep == found.ids[0]
    assert found.texts[0].startswith("Mira keeps")


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Mira likes green tea.", "Mira no longer likes green tea."),
        ("Mira likes green tea.", "Mira doesn't like green tea."),
        ("Mira likes green tea.", "Mira likes black tea."),
        ("Mira lives in Oslo.", "Mira lived in Oslo."),
        ("Mira was born on May 3.", "Mira was born on May 4."),
        ("Mira sets the freezer to -5.", "Mira sets the freezer to 5."),
        ("Mira got a B- in physics.", "Mira got a B in physics."),
        ("Mira writes F#.", "Mira writes F."),
        ("Mira knows Jan.", "Mira knows Jane."),
        ("Mira prefers tea over coffee.", "Mira prefers coffee over tea."),
        ("Mira introduced Leo to Nina.", "Mira introduced Nina to Leo."),
        ("Mira hired Sam.", "Mira was hired by Sam."),
        ("Mira is Tom's mentor.", "Tom is Mira's mentor."),
        ("Mira has 2 cats and 3 dogs.", "Mira has 3 cats and 2 dogs."),
        ("Mira fixed the user table.", "Mira fixed the table."),
        ("Mira is a manager.", "Mira has a manager."),
        ("Mira flew to Madrid.", "Mira flew from Madrid."),
        ("米拉喜欢绿茶。", "米拉不喜欢绿茶。"),
    ],
)
def test_a_changed_detail_is_no_duplicate(a, b):
    assert ids(duplicates(rows(a, b))) == []


def test_copies_of_other_observers_are_kept_apart():
    texts = [f"Mira owns book {n}." for n in range(450)]
    own, copied = rows(*texts, texts[0]), rows(*texts[:360], observer="helper")
    assert ids(duplicates(own + copied)) == [("0", "450")]


def test_a_peer_with_a_number_for_an_id_is_known_by_name():
    assert ids(duplicates(rows("Mira likes tea.", "The user likes tea.", observed="1001"))) == [("0", "1")]


def test_thousands_of_copies_are_one_finding():
    [found] = duplicates(rows(*["Mira likes tea."] * 5000))
    assert (len(found.ids), len(found.texts), found.keep) == (5000, 5, "0")


WORDS = st.sampled_from(["Mira", "Sam", "'s", "is", "not", "likes", "liked", "by", "to", "tea", "2", "and", "the"])


@given(st.lists(st.lists(WORDS, max_size=4).map(" ".join), max_size=30))
def test_groups_are_disjoint_and_each_member_duplicates_the_kept_one(texts):
    given_rows = rows("Mira sings.", *texts)
    found = list(duplicates(given_rows))
    members = [*finding.ids for finding in found]
    assert len(members) == len(set(members))
    for finding in found:
        for other in finding.ids[1:]:
            pair = [given_rows[0], given_rows[int(finding.keep)], given_rows[int(other)]]
            assert [set(each) for each in ids(duplicates(pair))] == [{finding.keep, other}]
