import json
from itertools import count

import pytest

from inspector.config.load import load
from inspector.config.settings import Request
from inspector.service.core import Service


@pytest.fixture
def local(tmp_path):
    return Service(load(Request(store=tmp_path / "memory.db"))).at("demo")


@pytest.fixture
def remote(fake):
    return Service(load(Request(url=fake.url))).at("demo")


@pytest.fixture(params=["local", "remote"])
def service(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def write(tmp_path):
    """Makes a file of these records. Text is written as it is."""
    numbers = count()

    def write(*records):
        path = tmp_path / f"file{next(numbers)}.jsonl"
        path.write_text("".join(f"{each if isinstance(each, str) else json.dumps(each)}\n" for each in records))
        return path

    return write
