"""Listing and counting conclusions on a server whose pages lose rows."""

from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from inspector.backends.honcho import HonchoBackend
from inspector.errors import Unsure
from inspector.model import Scope, Where
from tests.fake_honcho import FakeHoncho

START = datetime(2026, 1, 1, tzinfo=UTC)


def seed(fake, batches):
    """A backend, and the ids of batches of these sizes, oldest first. The rows of a batch share their time."""
    rows = [
        {"observer": "ada", "observed": "ada", "content": "x", "created_at": START + timedelta(seconds=number / 2)}
        for number, size in enumerate(batches)
        for _ in range(size)
    ]
    return HonchoBackend(fake.url, None, "w", 10), fake.seed_conclusions("w", rows)


def ids_of(pages):
    return [row.id for page in pages for row in page]


@settings(max_examples=15)
@given(st.lists(st.integers(1, 250), max_size=12))
@example([1_250])
def test_every_row_comes_once(batches):
    with FakeHoncho() as fake:
        backend, ids = seed(fake, batches)
        assert sorted(ids_of(backend.conclusions(Where()))) == sorted(ids)


@pytest.mark.parametrize(("batches", "requests"), [([1] * 1_000, 10), ([70] * 14, 11)])
def test_only_what_was_lost_is_asked_for_again(fake, batches, requests):
    backend, ids = seed(fake, batches)
    assert len(ids_of(backend.conclusions(Where()))) == len(ids)
    assert len(fake.requests) == requests


@pytest.mark.parametrize("size", [1, 70])
def test_changes_meanwhile_lose_and_repeat_nothing(fake, size):
    backend, ids = seed(fake, [size] * (2_800 // size))
    pages = backend.conclusions(Where())
    first = next(pages)
    backend.delete_conclusions(ids_of([first[:30]]))
    fake.seed_conclusions("w", [{"observer": "ada", "observed": "ada", "content": "new"}] * 30)
    assert sorted(ids_of([first, *pages])) == sorted(ids)


def test_a_closed_listing_fetches_no_further(fake):
    pages = seed(fake, [100] * 60)[0].conclusions(Where())
    next(pages)
    assert len(fake.requests) == 1
    next(pages)
    pages.close()
    assert len(fake.requests) < 20


def test_a_failed_page_fails_the_listing(fake):
    backend, _ = seed(fake, [100] * 5)
    fake.fail("/list", 503, times=1, skip=2)
    with pytest.raises(Unsure):
        list(backend.conclusions(Where()))


@pytest.mark.parametrize(("sizes", "most"), [([10_000, 3], 16), ([300] * 30, 75), ([2] * 150, 8)])
def test_scopes_cost_neither_a_listing_nor_a_request_for_each_pair(fake, sizes, most):
    scopes = [Scope("hermes", f"p{number}") for number, size in enumerate(sizes) for _ in range(size)]
    fake.seed_conclusions("w", [scope._asdict() | {"content": "x"} for scope in scopes])
    assert HonchoBackend(fake.url, None, "w", 10).scopes() == Counter(scopes)
    assert len(fake.requests) <= most
