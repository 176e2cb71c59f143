import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from inspector.errors import InspectorError
from inspector.service.transfer import importer, upload
from inspector.service.transfer.importer import import_file
from tests.transfer.samples import LARGE, concluded, said

KILLED_IMPORT = """
import itertools, os, signal, sys
from pathlib import Path
from inspector.config.load import load
from inspector.config.settings import Request
from inspector.service.core import Service
from inspector.service.transfer import importer

server, path, fatal = sys.argv[1:]
service = Service(load(Request(url=server) if "://" in server else Request(store=Path(server)))).at("demo")
steps = itertools.count()
importer.WINDOW = 200

def progress(done, total):
    if next(steps) == int(fatal):
        os.kill(os.getpid(), signal.SIGKILL)

importer.apply(service, importer.plan(service, Path(path)), progress)
"""


@pytest.fixture(autouse=True)
def short_doubts(monkeypatch):
    monkeypatch.setattr(upload, "LANDS_WITHIN", 0.5)
    monkeypatch.setattr(importer, "POLL", 0.05)


def assert_whole(service):
    assert said(service) == [f"message {number}" for number in range(350)]
    assert concluded(service) == sorted(f"fact {number}" for number in range(350))


@pytest.mark.parametrize("step", [1, 4])
def test_a_killed_import_is_finished_by_the_next(service, write, step):
    command = [sys.executable, "-c", KILLED_IMPORT, service.place.server, path := write(*LARGE), str(step)]
    assert subprocess.run(command, check=False).returncode == -signal.SIGKILL
    assert service.workspaces() == (["demo"] if service.derives else [])
    import_file(service, path)
    assert_whole(service)


@pytest.mark.parametrize("route", ["/messages$", "/conclusions$"])
@pytest.mark.parametrize(("status", "after_write"), [(503, False), (500, True), ("drop", False), ("half", True)])
def test_a_failed_import_is_finished_by_the_next(remote, fake, write, route, status, after_write):
    fake.fail(route, status, "POST", times=1, skip=1, after_write=after_write)
    with pytest.raises(InspectorError, match="again to finish"):
        import_file(remote, path := write(*LARGE))
    import_file(remote, path)
    assert_whole(remote)


def test_a_request_that_lands_late_is_waited_for(remote, fake, write, monkeypatch):
    monkeypatch.setattr(upload, "LANDS_WITHIN", 600)
    fake.fail("/messages$", "drop", "POST", times=1, skip=1)
    with pytest.raises(InspectorError):
        import_file(remote, path := write(*LARGE))
    late = [[request for request in fake.requests if request.path.endswith("/messages")][-1]]
    importer.apply(remote, importer.plan(remote, path), lambda *_: late and fake.perform(late.pop()))
    assert_whole(remote)


def test_imports_at_the_same_time_add_each_row_once(service, write):
    plans = [importer.plan(service, write(*LARGE)) for _ in range(3)]
    with ThreadPoolExecutor() as pool:
        added = list(pool.map(lambda plan: importer.apply(service, plan).messages, plans))
    assert sorted(added) == [0, 0, 350]
    assert_whole(service)


def test_a_rate_limit_is_waited_out(remote, fake, write):
    for route in ("/peers$", "/messages$", "/conclusions$"):
        fake.fail(route, 429, "POST", times=15, skip=1, headers={"Retry-After": "0.01"})
    import_file(remote, write(*LARGE))
    assert_whole(remote)
