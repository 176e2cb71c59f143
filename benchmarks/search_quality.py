"""How often the local store's search finds the message that answers a question.

    python benchmarks/search_quality.py FOLDER

FOLDER holds pairs of files: NAME.jsonl, a workspace in the export format, and NAME.questions.jsonl, with one
{"question": text, "evidence": [message ids]} a line. hit@10 is the share of questions with evidence in the top ten.
"""

import argparse
import json
import tempfile
from itertools import groupby
from pathlib import Path

from inspector.backends.local import LocalBackend
from inspector.model import Message


def records(path):
    return [json.loads(line) for line in path.read_text().split("\n") if line.strip()]


def outcomes(export, questions, store):
    backend = LocalBackend(store, "benchmark")
    messages = [
        Message(row["id"], row["session"], row["peer"], row["content"], row["created_at"])
        for row in records(export)
        if row["type"] == "message"
    ]
    for session, batch in groupby(messages, lambda message: message.session):
        backend.add_messages(session, list(batch))
    return [
        any(hit.id in row["evidence"] for hit in backend.search(row["question"], None, 10).messages)
        for row in records(questions)
    ]


def report(name, found):
    print(f"{name:<12} hit@10 {sum(found) / len(found):.3f} of {len(found)} questions")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    files = sorted(parser.parse_args().folder.glob("*.questions.jsonl"))
    if not files:
        parser.error("the folder holds no NAME.questions.jsonl")
    every = []
    with tempfile.TemporaryDirectory() as scratch:
        for questions in files:
            name = questions.name.removesuffix(".questions.jsonl")
            found = outcomes(questions.with_name(f"{name}.jsonl"), questions, Path(scratch, f"{name}.db"))
            report(name, found)
            every += found
    report("all", every)


if __name__ == "__main__":
    main()
