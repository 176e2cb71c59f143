"""Turns from the injection.log of Hermes's Honcho plugin."""

from collections.abc import Callable
from pathlib import Path

from inspector.diagnose.stock import tail
from inspector.diagnose.stock.jobs import Steps
from inspector.diagnose.stock.ledger import Ledger
from inspector.diagnose.stock.setups import Setting, Setups
from inspector.diagnose.stock.sighting import LOG, Sighting
from inspector.journal.notes import Notes
from inspector.model import Kind, Layer, Outcome
from inspector.text import digest, storable

_REASONS = {
    "trivial-prompt": Layer(Outcome.TRIVIAL, "trivial prompt"),
    "cron-or-tools-mode": Layer(Outcome.OFF, "a cron job, or recall is left to the tools"),
    "session-not-ready": Layer(Outcome.ERROR, "the Honcho session was not ready"),
    "recall-sync-empty": Layer(Outcome.EMPTY, "recall gave nothing"),
    "fetched-but-empty": Layer(reason="the fetch was empty, slow or failed; injection.log does not say which"),
}


def read_log(path: str, home: Path, ledger: Ledger, notes: Notes, setups: Callable[[], Setups]) -> Steps:
    """Each line stands alone, so the unread part is read from its end back. `home` is where the settings are."""
    if not Path(path).exists():
        return
    setting = Setting("", patterns=setups().setting("hermes", "", home=home).patterns)
    note = notes.get(storable(path)) or {"offset": 0, "fingerprint": 0, "gaps": []}
    with tail.opened(path) as file:
        if tail.fingerprint(file, note["offset"]) != note["fingerprint"]:
            note = {"offset": 0, "gaps": []}
        size = file.seek(0, 2)
        # What follows `end` is a half-written line.
        near_end = size - 4 * tail.STEP
        start = tail.line_start(file, near_end) if near_end > note["offset"] else note["offset"]
        end = max((end for *_, end in tail.lines(file, start, size - start)), default=start)
        gaps = [*note["gaps"], [note["offset"], end]]
        note = {"offset": end, "fingerprint": tail.fingerprint(file, end), "gaps": gaps}
    while gaps:
        first, end = gaps.pop()
        cut = max(first, end - tail.STEP)
        with tail.opened(path) as file:
            start = tail.line_start(file, cut) if cut > first else first
            found = [*_sighting(line, setting) for line, *_ in tail.lines(file, start, end - start)]
        ledger.put(found)
        if cut > first:
            gaps.append([first, cut])
        notes.set(storable(path), note)
        if gaps:
            yield found[0].at if found else 0


def _sighting(line: bytes, setting: Setting) -> list[Sighting]:
    data = tail.parsed(line)
    at, number, reason = tail.as_time(data.get("ts")), data.get("turn"), tail.as_text(data.get("reason"))
    if at is None or not isinstance(number, int):
        return []
    return [
        Sighting(
            f"{LOG} {digest(line.decode('utf-8-sig', 'replace'))}",
            LOG,
            "",
            setting._replace(session=tail.as_text(data.get("session_key"))),
            max(1, number),
            at,
            injected=tail.as_text(data.get("payload")).strip(),
            silence=_REASONS.get(reason) or Layer(reason=f"injection.log says only: {reason or 'nothing'}"),
            bare=Kind.DIALECTIC if reason == "trivial-prompt" else Kind.TEXT,
        )
    ]
