"""Invented records in the hosts' formats."""

import json
import sqlite3
import uuid
from contextlib import closing
from datetime import UTC, datetime

from inspector.model import stamp

START = 1_790_000_000.0
SYSTEM_PROMPT = "You are Hermes.\n\n# Honcho Memory\nActive (hybrid mode). Context is injected.\n\nModel: stub"


def representation(*conclusions):
    entries = "\n".join(f"[2026-05-08 13:56:00] {text}" for text in conclusions)
    return f"## User Representation\n## Explicit Observations\n\n{entries}\n"


def append(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)


class Claude:
    """One conversation's transcript."""

    def __init__(self, home, session="s1", at=START):
        self.path = home / ".claude/projects/-home-ada-shop" / f"{session}.jsonl"
        self.session = session
        self.at = at

    def add(self, kind, **fields):
        self.at += 1
        when = stamp(datetime.fromtimestamp(self.at, UTC))
        line = {"type": kind, "uuid": str(uuid.uuid4()), "sessionId": self.session, "cwd": "/home/ada/shop"}
        append(self.path, line := line | {"timestamp": when} | fields)
        return line

    def user(self, content, **fields):
        return self.add("user", message={"role": "user", "content": content}, **fields)

    def hook(self, kind="hook_additional_context", event="UserPromptSubmit", **fields):
        return self.add("attachment", attachment={"type": kind, "hookEvent": event, **fields})

    def turn(self, prompt, *conclusions):
        lines = [self.user(prompt)]
        if conclusions:
            lines.append(
                self.hook(content=[f"[Honcho Memory for ada]: Relevant conclusions: {'; '.join(conclusions)}"])
            )
        return [*lines, self.add("assistant", message={"role": "assistant", "content": "Noted."})]


class Hermes:
    """One profile's state.db, and the log."""

    def __init__(self, home, folder=".hermes"):
        self.path = home / folder / "state.db"
        self.log_path = home / ".honcho/injection.log"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.at = START
        self.sql("PRAGMA journal_mode = WAL")
        self.sql(
            "CREATE TABLE sessions (id TEXT PRIMARY KEY, source, system_prompt, parent_session_id, started_at,"
            " end_reason, cwd)"
        )
        self.sql(
            "CREATE TABLE messages (id INTEGER PRIMARY KEY AUTOINCREMENT, session_id, role, content, timestamp,"
            " active DEFAULT 1, compacted DEFAULT 0, observed DEFAULT 0, api_content)"
        )

    def sql(self, sql, *parameters):
        with closing(sqlite3.connect(self.path, autocommit=True)) as db:
            db.execute("PRAGMA synchronous = OFF")
            return db.execute(sql, parameters).fetchall()

    def session(self, name="s1", source="cli", system_prompt=None, parent=None):
        self.at += 1
        self.sql(
            "INSERT OR IGNORE INTO sessions VALUES (?, ?, ?, ?, ?, NULL, '/home/ada/shop')",
            *(name, source, system_prompt, parent, self.at),
        )

    def row(self, role, content, sent=None, at=None, session="s1"):
        sql = "INSERT INTO messages (session_id, role, content, api_content, timestamp) VALUES (?, ?, ?, ?, ?)"
        self.sql(sql, session, role, content, sent, self.at if at is None else at)

    def turn(self, prompt, block="", session="s1"):
        self.session(session)
        self.row("user", prompt, fenced(prompt, block) if block else None, session=session)
        self.row("assistant", "Noted.", at=self.at + 0.5, session=session)

    def history(self):
        return self.sql("SELECT role, content, api_content, timestamp FROM messages WHERE active ORDER BY id")

    def copy(self, rows, step=None, session="s1"):
        """With their old times, or with new ones a `step` apart."""
        self.at += 1
        for number, (role, content, sent, at) in enumerate(rows):
            self.row(role, content, sent, at if step is None and at else self.at + number * (step or 0), session)
        self.at += len(rows) * (step or 0)

    def compact(self, step=1e-6):
        rows = self.history()
        self.sql("UPDATE messages SET active = 0, compacted = 1")
        summary = ("assistant", f"[CONTEXT COMPACTION — REFERENCE ONLY] Up to {self.at}.", None, None)
        self.copy([*rows[:2], summary, *rows[2:][-4:]], step)

    def log(self, turn, payload="", reason="injected"):
        when = datetime.fromtimestamp(self.at).isoformat(timespec="seconds")
        append(self.log_path, {"ts": when, "turn": turn, "session_key": "shop", "reason": reason, "payload": payload})


def fenced(prompt, block):
    return f"{prompt}\n\n<memory-context>\n[System note: recalled memory.]\n\n{block}\n</memory-context>"
