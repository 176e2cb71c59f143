"""How soon the newest turns of a stock plugin's records are in the journal, and what an idle look costs.

    python benchmarks/stock_records.py [--megabytes 1000] [--whole]

Each case writes invented records into a temporary home and reads them in a new process, whose imports are timed too.
The files are in the page cache. With --whole it goes on to read everything, then times looks that find nothing new.
"""

import argparse
import json
import os
import resource
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

lazy from inspector.config.load import load
lazy from inspector.config.settings import Request
lazy from inspector.diagnose.stock.reader import StockReader
lazy from inspector.diagnose.stock.trace import Tracer
lazy from inspector.journal import Journal
lazy from inspector.model import Conclusion, Peer
lazy from inspector.service import Service

START = 1_780_000_000
TURN_BYTES = 20_000
FACTS = 100_000


def facts(number):
    return [f"Ada keeps the notes on topic {(number * 5 + n) % FACTS} in the blue folder" for n in range(5)]


def claude_turn(number, session):
    at = datetime.fromtimestamp(START + number * 60, UTC).isoformat()
    told = f"[Honcho Memory for ada]: Relevant conclusions: {'; '.join(facts(number))}"
    result = {"role": "user", "content": [{"type": "tool_result", "content": "x = 1\n" * (TURN_BYTES // 35)}]}
    hook = {"type": "hook_additional_context", "hookEvent": "UserPromptSubmit", "content": [told]}
    lines = [
        {"type": "user", "message": {"role": "user", "content": f"prompt {number}"}},
        {"type": "attachment", "attachment": hook},
        *[{"type": "assistant", "message": {"content": "Done. " * 130}}, {"type": "user", "message": result}] * 4,
    ]
    common = {"sessionId": session, "cwd": "/home/ada/shop", "timestamp": at}
    return "".join(json.dumps(line | common | {"uuid": f"{number}-{n}"}) + "\n" for n, line in enumerate(lines))


def transcripts(home, turns, files):
    each = turns // files
    for index in range(files):
        path = home / f".claude/projects/project-{index % 40}/s{index}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w") as file:
            file.writelines(claude_turn(index * each + n, f"s{index}") for n in range(each))
        os.utime(path, (START + (index + 1) * each * 60,) * 2)
    return each * files


def state_db(home, turns, sessions):
    (home / ".hermes").mkdir()
    with closing(sqlite3.connect(home / ".hermes/state.db")) as db, db:
        db.executescript(
            "CREATE TABLE sessions (id TEXT PRIMARY KEY);"
            "CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content, timestamp, api_content);"
            "CREATE INDEX by_session ON messages (session_id, timestamp)"
        )
        for number in range(turns):
            block = "## User Representation\n" + "\n".join(f"[2026-05-08 13:56:00] {fact}" for fact in facts(number))
            sent = f"prompt {number}\n\n<memory-context>\n{block}\n</memory-context>"
            row = (f"s{number * sessions // turns}", f"prompt {number}", START + number * 60, sent)
            db.execute("INSERT INTO messages VALUES (NULL, ?, 'user', ?, ?, ?)", row)
    return turns


def timed(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def measure(home, turns, whole):
    began = time.perf_counter()
    journal = Journal(home / "journal.db")
    reader = StockReader(Request(), journal)
    while [turn.prompt for turn in journal.turns.each(limit=1)] != [f"prompt {turns - 1}"]:
        assert not reader.catch_up(0.05) or journal.turns.ids(), reader.problems
    print(f"newest {time.perf_counter() - began:.2f} s", end="")
    if whole:
        reader.catch_up()
        assert len(journal.turns.ids()) == turns
        print(f", all {turns:,} turns {time.perf_counter() - began:.1f} s", end="")
        print(f", idle {statistics.median(timed(reader.catch_up) for _ in range(50)) * 1000:.1f} ms", end="")
        print(f", new reader {timed(StockReader(Request(), journal).catch_up) * 1000:.0f} ms", end="")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 1024)
    print(f", peak {peak:.0f} MB")


def tracing(home):
    transcripts(home, 5000, 50)
    request = Request(store=home / "store.db", workspace="home", env={"HOME": str(home)})
    service = Service(load(request), journal=Journal(home / "journal.db"))
    service.backend.create([Peer("ada")])
    service.backend.add_conclusions([Conclusion("", "ada", "ada", x) for n in range(FACTS // 5) for x in facts(n)])
    StockReader(request, service.journal).catch_up()
    first, *rest = service.journal.turns.each()
    one, all_ = (timed(lambda turns=turns: Tracer(service).trace(turns)) for turns in ([first], rest))
    assert len(service.journal.turns.injections(service.place)) == 25_000
    print(f"tracing on a local store of {FACTS:,}: one turn {one:.2f} s, {len(rest):,} turns {all_:.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--whole", action="store_true")
    parser.add_argument("--measure", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        measure(Path.home(), options.measure, options.whole)
        return
    turns = options.megabytes * 10**6 // TURN_BYTES
    cases = {
        "5,000 transcripts": (transcripts, min(turns, 5000)),
        "one transcript": (transcripts, 1),
        "state.db, 2,000 sessions": (state_db, 2000),
        "state.db, one session": (state_db, 1),
    }
    for name, (write, parts) in cases.items():
        with tempfile.TemporaryDirectory() as folder:
            written = write(Path(folder), turns, parts)
            size = sum(path.stat().st_size for path in Path(folder).rglob("*"))
            print(f"{name} ({size / 1e6:,.0f} MB): ", end="", flush=True)
            command = [sys.executable, __file__, f"--measure={written}", *["--whole"] * options.whole]
            subprocess.run(command, env={"HOME": folder}, check=True)
    with tempfile.TemporaryDirectory() as folder:
        tracing(Path(folder))


if __name__ == "__main__":
    main()
