"""How often a question's turn is told something that answers it, and for how many tokens.

    python benchmarks/locomo_recall.py FOLDER [--set KEY=VALUE]...

FOLDER holds pairs of files: NAME.jsonl, a workspace in the export format, and NAME.questions.jsonl, with one
{"question": text, "evidence": [message ids]} a line. Each workspace goes into a local store. Each question is the
first prompt of a new conversation, whose user is the first peer that the question names.

"message" counts the turns that were told an evidence message. The files don't say which conclusions answer a
question, so "conclusion" is an estimate: it counts a conclusion if, of the messages of its session by its peer,
the one that shares the most rare words with it is evidence.
"""

import argparse
import json
import math
import re
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from inspector.config.load import load
from inspector.config.settings import Identity, Request
from inspector.model import Kind
from inspector.provider.conversation import Conversation
from inspector.service import Service
from inspector.service.transfer.importer import import_file


def records(path):
    return [json.loads(line) for line in path.read_text().split("\n") if line.strip()]


def words(text):
    return {word[:5] for word in re.findall(r"\w+", text.casefold())}


def likely_sources(rows):
    """The id of the message that each conclusion most likely came from."""
    said, uses = defaultdict(dict), Counter()
    for row in rows:
        if row["type"] == "message":
            said[row["session"], row["peer"]][row["id"]] = words(row["content"])
            uses.update(words(row["content"]))
    total = sum(map(len, said.values()))

    def source(row):
        messages, own = said[row.get("session"), row["observed"]], words(row["content"])
        return max(messages, key=lambda id_: sum(math.log(total / uses[w]) for w in own & messages[id_]), default=None)

    return {row["id"]: source(row) for row in rows if row["type"] == "conclusion"}


def outcomes(export, questions, folder, settings):
    rows = records(export)
    env = {"HOME": str(folder), "HONCHO_INSPECTOR_HOME": str(folder)}
    service = Service(load(Request(store=folder / "store.db", workspace=rows[0]["workspace"], env=env), settings))
    import_file(service, export)
    peers, sources = [row["id"] for row in rows if row["type"] == "peer"], likely_sources(rows)
    for number, row in enumerate(records(questions)):
        asked = row["question"].casefold()
        user = min(peers, key=lambda peer: (asked + " ".join(peers)).find(peer))
        identity = Identity("hermes", str(number), "questions", user, "assistant", user)
        conversation = Conversation(service, identity, dry=True)
        turn = conversation.turn(row["question"])
        conversation.wait(5)
        message = any(line.kind is Kind.MESSAGE and line.id in row["evidence"] for line in turn.lines)
        conclusion = any(line.kind is Kind.CONCLUSION and sources[line.id] in row["evidence"] for line in turn.lines)
        yield message, conclusion, message or conclusion, turn.tokens


def report(name, found):
    message, conclusion, either, tokens = (sum(column) / len(found) for column in zip(*found, strict=True))
    each = tokens / either if either else math.inf
    print(f"{name:<10}{len(found):>10}{message:>9.3f}{conclusion:>12.3f}{either:>8.3f}{tokens:>13.0f}{each:>12.0f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a setting other than default")
    arguments = parser.parse_args()
    files = sorted(arguments.folder.glob("*.questions.jsonl"))
    if not files:
        parser.error("the folder holds no NAME.questions.jsonl")
    settings, every = dict(pair.split("=", 1) for pair in arguments.set), []
    print("           questions  message  conclusion  either  tokens/turn  tokens/hit")
    for questions in files:
        name = questions.name.removesuffix(".questions.jsonl")
        with tempfile.TemporaryDirectory() as scratch:
            found = list(outcomes(questions.with_name(f"{name}.jsonl"), questions, Path(scratch), settings))
        report(name, found)
        every += found
    report("all", every)


if __name__ == "__main__":
    main()
