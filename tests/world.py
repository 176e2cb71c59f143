"""A small workspace on either backend, and the ways that tests reach it."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from click.testing import CliRunner

from inspector.cli.root import root
from inspector.config.load import load
from inspector.config.settings import Identity, Request
from inspector.model import Conclusion, Message, Peer, Scope, Session
from inspector.provider.conversation import Conversation
from inspector.service import Service

ADA = Scope("ada", "ada")
TEA, BICYCLE, PORTO = "Ada likes green tea", "Ada rides a red bicycle", "Ada lives in Porto"


@dataclass
class World:
    where: dict
    fake: object = None
    conversations: list = field(default_factory=list)

    def service(self, actor="user", read_only=False, **settings):
        return Service(load(Request(workspace="shop", read_only=read_only, **self.where), settings), actor)

    def seed(self):
        self.service().backend.create([Peer("ada"), Peer("hermes")], [Session("s1", ("ada", "hermes"))])
        self.tea, self.bicycle, self.porto = self.derive(TEA, BICYCLE, PORTO)
        return self

    def derive(self, *texts, scope=ADA, **fields):
        """Store conclusions behind the inspector's back, as the deriver does."""
        backend = self.service().backend
        rows = [Conclusion("", *scope, text, **fields) for text in texts]
        return [row for start in range(0, len(rows), 100) for row in backend.add_conclusions(rows[start : start + 100])]

    def say(self, *texts, peer="ada", session="s1"):
        backend = self.service().backend
        backend.create([Peer(peer)], [Session(session, (peer, "hermes"))])
        backend.add_messages(session, [Message("", session, peer, text) for text in texts])

    def set_card(self, *lines, scope=ADA):
        self.service().backend.set_card(scope, lines)

    def texts(self):
        return sorted(row.content for row in self.service().conclusions())

    def identity(self, name="c1", **fields):
        return Identity("hermes", name, "talk", "ada", "hermes", "ada")._replace(**fields)

    def conversation(self, name="c1", start=True, **settings):
        """With no dialectic unless a cadence is given, and waits that a busy machine can't miss."""
        settings = {"dialectic_cadence": 0, "recall_wait": 20, "first_turn_base_wait": 20} | settings
        conversation = Conversation(self.service("hermes", **settings), self.identity(name))
        self.conversations.append(conversation)
        if start:
            conversation.start()
        return conversation

    def requests(self, ending):
        return [request for request in self.fake.requests if request.path.endswith(ending)]

    @property
    def flags(self):
        return [*(*(f"--{name}", str(value)) for name, value in self.where.items())]

    def run(self, *arguments, input=None):
        return CliRunner().invoke(root, [*self.flags, *map(str, arguments)], input=input, catch_exceptions=False)

    def json(self, *arguments):
        result = self.run(*arguments, "--json")
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    def spawn(self, *arguments, **options):
        command = [sys.executable, "-m", "inspector", *self.flags, *map(str, arguments)]
        return subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options
        )

    def close(self):
        if self.fake:
            self.fake.heal()
        for conversation in self.conversations:
            conversation.background.wait(10)


def our_files():
    """Every byte that we keep."""
    folder = Path(os.environ["HONCHO_INSPECTOR_HOME"])
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
