import os
import uuid

import pytest

from inspector.backends.honcho import HonchoBackend
from inspector.backends.local import LocalBackend


@pytest.fixture(params=["local", "fake", "real"])
def open_backend(request, tmp_path):
    """Opens a workspace that does not exist yet. All of one test's are in the same store or on the same server."""
    if request.param == "local":
        return lambda: LocalBackend(tmp_path / "store.db", fresh_name())
    if request.param == "fake":
        url, key = request.getfixturevalue("fake").url, None
    elif not (url := os.environ.get("HONCHO_TEST_URL")):
        pytest.skip("HONCHO_TEST_URL names no server")
    else:
        key = os.environ.get("HONCHO_TEST_KEY")
    return lambda: HonchoBackend(url, key, fresh_name(), 30)


def fresh_name():
    return f"inspector-test-{uuid.uuid4().hex[:12]}"
