import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from inspector.errors import Invalid
from inspector.service.transfer import importer
from inspector.service.transfer.reader import Export, is_export, workspace_of
from inspector.service.transfer.records import MAX_LINE_CHARS
from tests.transfer.samples import DATE, HEADER, SMALL, START, card, conclusion, message

fuzz = settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=5,
)


def read(path):
    return [record for _, record in Export(path).records()]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{oops", "not JSON"),
        ("[1]", "not a record"),
        pytest.param("[" * 500_000, "JSON|nested", id="nested"),
        ({"type": "dream"}, '"dream" is not a type'),
        (HEADER, "second export"),
        ({"type": "peer", "id": "a b"}, "can't be a name"),
        ({"type": "peer", "id": "ada"}, "other content"),
        ({"type": "session", "id": "s2", "peers": ["eve"]}, 'a peer "eve"'),
        (message(peer="eve"), 'a peer "eve"'),
        (message(session="s9"), 'a session "s9"'),
        (message(None), '"content" is missing'),
        (message("x" * 25_001), "25,001 characters"),
        (message(id="m1"), "other content"),
        (message(created_at="01/02/2026"), "2026-05-08T13:56:00Z"),
        (message(created_at="0001-01-01T00:00:00+01:00"), "not a time"),
        (message(metadata={"score": float("nan")}), "no number NaN"),
        (message(metadata={"deep": json.loads("[" * 60 + "]" * 60)}), "over 50 levels"),
        (conclusion(""), "0 characters"),
        (conclusion("x" * 65_536), "65,536 characters"),
        (conclusion(level="guess"), "not a level"),
        (conclusion(observed="eve"), 'a peer "eve"'),
        (card("Name: Eve"), "other content"),
        (card(1, observer="hermes"), "list of texts"),
    ],
)
def test_a_bad_line_is_named_and_no_store_is_made(local, write, tmp_path, line, cause):
    with pytest.raises(Invalid, match=f"line 11: .*({cause})") as caught:
        importer.import_file(local, write(*SMALL, "", line))
    assert "\n" not in str(caught.value)
    assert not (tmp_path / "memory.db").exists()


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([], "is empty"),
        (START[1:], "starts with"),
        ([HEADER | {"version": 2}], "newer.*Upgrade"),
        ([HEADER | {"version": True}], "Make it 1"),
        ([HEADER | {"workspace": "../x"}], "can't be a name"),
        ([HEADER | {"counts": {"peers": "many"}}], "whole number"),
    ],
)
def test_a_bad_header_is_refused(write, lines, cause):
    with pytest.raises(Invalid, match=cause):
        workspace_of(write(*lines))


def test_what_is_no_readable_file_is_refused(tmp_path, write):
    wide = tmp_path / "wide.jsonl"
    wide.write_text(json.dumps(HEADER), encoding="utf-16")
    long = write(HEADER, "x" * (MAX_LINE_CHARS + 1))
    for path, cause in [(tmp_path / "no", "No such"), (tmp_path, "folder"), (wide, "UTF-8"), (long, "2: it has over")]:
        with pytest.raises(Invalid, match=cause):
            read(path)


def test_a_file_as_people_save_it_reads_like_a_clean_one(write):
    clean, typed = write(*SMALL), write()
    text = clean.read_text().replace("\n", " \r\n\r\n").replace('"message"', '"Message"')
    text = text.replace('"inductive"', '"INDUCTIVE "').replace('"content"', '"Content"')
    typed.write_text("\r\n" + text.rstrip(), encoding="utf-8-sig", newline="")
    assert read(typed) == read(clean)
    assert is_export(typed)


@pytest.mark.parametrize(
    "date",
    [
        "2026-05-08 13:56",
        "2026-05-08T15:56:00.000+02:00",
        " 2026-05-08t13:56:00z",
        "2026/05/08 13:56:00 UTC",
        "8 May 2026 13:56",
        "May 8, 2026 1:56 PM",
        "Fri, 08 May 2026 13:56:00 GMT",
        1778248560,
    ],
)
def test_other_spellings_of_a_date(write, date):
    assert read(write(HEADER, message(created_at=date)))[0].created_at == DATE


def test_a_store_is_no_export(local, write, tmp_path):
    importer.import_file(local, write(*SMALL))
    assert not is_export(tmp_path / "memory.db")
    assert not is_export(tmp_path / "none")


def reads_or_names_its_fault(path):
    try:
        return read(path) is not None
    except Invalid as error:
        return str(error).startswith(str(path)) and "\n" not in str(error)


@fuzz
@given(st.data())
def test_any_value_in_any_field(write, data):
    lines = list(SMALL)
    number = data.draw(st.integers(0, len(lines) - 1))
    field = data.draw(st.sampled_from([*lines[number], "counts", "metadata"]))
    lines[number] = lines[number] | {field: data.draw(values)}
    assert reads_or_names_its_fault(write(*lines))


@fuzz
@given(st.integers(0, 1100), st.integers(0, 30), st.binary(max_size=20))
def test_any_bytes_anywhere(write, start, length, noise):
    path = write(*SMALL)
    clean = path.read_bytes()
    path.write_bytes(clean[:start] + noise + clean[start + length :])
    assert reads_or_names_its_fault(path)
