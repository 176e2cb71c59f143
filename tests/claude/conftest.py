from pathlib import Path

import pytest

from tests.claude.host import Claude


@pytest.fixture
def claude(home, fake):
    """Installed, on the fake server. The long wait keeps a busy machine from making a recall late."""
    if not Path("/proc/self").exists():
        pytest.skip("detached workers are found through /proc")
    host = Claude(home, base_url=fake.url, recall_wait=10, first_turn_base_wait=10)
    yield host
    fake.heal()
    host.settle()


@pytest.fixture
def stored(claude, fake):
    """The server's messages as (peer, text), once every worker has ended."""

    def messages(workspace="claude_code"):
        claude.settle()
        return [(message["peer_id"], message["content"]) for message in fake.messages(workspace)]

    return messages


@pytest.fixture
def know(fake):
    def seed(*texts, workspace="claude_code"):
        rows = [{"observer": "ada", "observed": "ada", "content": text} for text in texts]
        return fake.seed_conclusions(workspace, rows)

    return seed
