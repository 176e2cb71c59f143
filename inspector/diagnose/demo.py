"""Invented memory with one wrong line, and a scripted conversation that the real provider serves."""

import threading
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import cycle
from pathlib import Path

from inspector.codec import dumps
from inspector.config.load import load
from inspector.config.settings import Config, Identity, Request
from inspector.model import Card, Conclusion, Level, Message, Peer, Scope, Session, Turn, stamp
from inspector.provider.conversation import Conversation
from inspector.service import Service
from inspector.service.transfer.importer import import_file
from inspector.text import digest

ADA = Scope("ada", "ada")
CARD = ("Name: Ada Okafor", "Works as a structural engineer", "Allergic to penicillin", "Prefers short answers")
# Session -> days ago, then what ada and hermes said in turn.
TALKS: dict[str, tuple[int, *tuple[str, ...]]] = {
    "health": (40, "My doctor prescribed 20 mg of cetirizine for my hay fever.", "Noted: cetirizine, 20 mg.",
               "Never penicillin, though. I come out in a rash.", "Understood."),
    "bridge": (21, "The footbridge inspection report is due on 14 March.", "Shall I draft an outline?",
               "Yes. I write reports in Typst, and my manager Rui reviews them.", "Here is an outline in Typst."),
    "weekend": (9, "I was back in Porto for my sister Nneka's wedding.", "How was it?",
                "Lovely. I missed my green tea and my bicycle, though.", "Welcome back!"),
    "relocation": (2, "All unpacked. Lisbon suits us, and Miso has found the balcony.", "Glad the cat approves."),
}  # fmt: skip
# Text, level, session, days ago.
FACTS = (
    ("Ada's home is in Porto, near the river.", "explicit", "weekend", 9),
    ("Ada values precision over speed.", "inductive", "bridge", 12),
    ("Ada takes 20 mg of cetirizine for hay fever, as her doctor prescribed.", "explicit", "health", 40),
    ("Ada gets a rash from penicillin.", "explicit", "health", 40),
    ("Ada's footbridge inspection report is due on 14 March.", "explicit", "bridge", 21),
    ("Ada writes her reports in Typst.", "explicit", "bridge", 21),
    ("Ada's manager Rui reviews her reports.", "explicit", "bridge", 21),
    ("Ada's sister Nneka got married in Porto.", "explicit", "weekend", 9),
    ("Ada likes green tea.", "explicit", "weekend", 9),
    ("Ada likes green tea", "explicit", "relocation", 2),
    ("Ada rides a bicycle to work.", "explicit", "weekend", 9),
    ("Ada has a cat named Miso.", "explicit", "relocation", 2),
    ("Ada uses vim.", "explicit", "bridge", 21),
    ("Ada no longer uses vim.", "explicit", "weekend", 9),
    *((f"Ada is asking about step {step}.", "explicit", "bridge", 21) for step in range(3, 15)),
)
# Prompt, and what a dialectic would make of it: the local store has no LLM of its own.
SCRIPT = {
    "What did my doctor prescribe?": "Ada wants medical facts stated exactly, with the dose.",
    "ok": "",
    "When is the footbridge report due?": "Ada plans backwards from deadlines, and leaves Rui a week to review.",
    "Thanks!": "",
    "Find me a dentist near my home.": "Ada would want a dentist within a bicycle ride of the river.",
}
AFTERWARDS = {
    "Try again: a dentist near my home.": "Ada has just moved, and has no dentist there yet.",
    "What tea should I buy?": "Ada keeps to green tea.",
    "Who reviews my reports?": "Ada counts on Rui's review.",
}


class _Scripted(Service):
    pace = 0.0

    def ask(self, scope: Scope, question: str, level: Level = "low") -> str:
        time.sleep(self.pace / 2)
        return (SCRIPT | AFTERWARDS).get(question, "")


def create(folder: Path) -> Config:
    """A store and a journal in `folder`, whatever the user has set up."""
    now = datetime.now(UTC)

    def ago(days: int, minutes: int = 0) -> str:
        return stamp(now - timedelta(days, minutes=60 - minutes))

    def records() -> Iterator[object]:
        yield {"type": "export", "version": 1, "workspace": "demo"}
        yield from (Peer("ada"), Peer("hermes"), *(Session(name, ("ada", "hermes")) for name in TALKS))
        for name, talk in TALKS.items():
            days, said = talk[0], talk[1:]
            speakers = cycle(("ada", "hermes"))
            yield from (Message(f"{name}-{n}", name, next(speakers), text, ago(days, n)) for n, text in enumerate(said))
        for n, (text, level, session, days) in enumerate(FACTS):
            yield Conclusion(digest(text + str(n))[:21], *ADA, text, level, session, ago(days, 30 + n))
        yield Conclusion(digest("copy")[:21], "hermes", "ada", *FACTS[2][:3], ago(40, 30))
        yield Card(*ADA, CARD)

    export = folder / "demo.jsonl"
    export.write_text("".join(f"{dumps(record)}\n" for record in records()))
    env = {"HOME": str(folder), "HONCHO_INSPECTOR_HOME": str(folder)}
    config = load(Request(workspace="demo", cwd=folder, env=env), {"peer_name": "ada", "dialectic_cadence": 2})
    import_file(Service(config), export)
    return config


def play(config: Config, stop: threading.Event, pace: float = 1.2) -> Iterator[Turn]:
    """The script, a turn every `pace` seconds. Then, until `stop`, one more turn after each change to memory."""
    service = _Scripted(config, "hermes")
    service.pace = pace
    conversation = Conversation(service, Identity("hermes", "demo", "relocation", "ada", "hermes", "ada"))
    conversation.start()
    yield conversation.opening()
    changes = service.journal.changes
    seen = changes.sequence()
    for prompt in SCRIPT:
        if pace and stop.wait(pace):
            return
        yield conversation.turn(prompt)
        conversation.wait(5)
    for prompt in cycle(AFTERWARDS):
        while seen == (seen := changes.sequence()):
            if stop.wait(0.2):
                return
        stop.wait(pace)
        yield conversation.turn(prompt)
