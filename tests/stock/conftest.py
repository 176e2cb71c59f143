import pytest

from inspector.config.settings import Request
from inspector.diagnose.stock.reader import StockReader
from inspector.journal import Journal
from tests.stock.records import Claude, Hermes


@pytest.fixture
def journal(home):
    return Journal(home / "inspector/journal.db")


@pytest.fixture
def reader(journal):
    return StockReader(Request(), journal)


@pytest.fixture
def read(reader, journal):
    """Catches up, and gives the whole timeline."""

    def read():
        assert reader.catch_up()
        assert reader.problems == []
        return list(journal.turns.each())

    return read


@pytest.fixture
def claude(home):
    return Claude(home)


@pytest.fixture
def hermes(home):
    return Hermes(home)
