"""One turn as one record tells it, and the journal's turn that is made of that."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from datetime import UTC, datetime

from inspector.diagnose.stock.blocks import OURS, pieces
from inspector.diagnose.stock.setups import Setting
from inspector.model import MAX_MESSAGE_CHARS, PURGED, Kind, Layer, Line, Outcome, Turn, stamp
from inspector.redact import redact
from inspector.text import clamp, digest, storable, tokens

STATE_DB, LOG, TRANSCRIPT = "state.db", "injection.log", "transcript"
MAX_INJECTED_CHARS = 500_000
SPAN = 4  # a conclusion may stand in a block as so many lines

type Purged = Callable[[Collection[str]], Collection[str]]  # those of some digests that were purged


@dataclass(slots=True)
class Sighting:
    """Its text is as found: neither redacted nor storable."""

    origin: str
    source: str
    conversation: str
    setting: Setting
    number: int
    at: float
    prompt: str = ""
    injected: str = ""
    epoch: int = 0
    blocked_ms: int | None = None
    silence: Layer = field(default_factory=Layer)  # why the base layer gave nothing, if the record says
    bare: Kind = Kind.TEXT  # what a block with no heading is
    retried: bool = False  # it takes the place of an earlier try

    @property
    def ours(self) -> bool:
        return self.injected.lstrip().startswith(OURS)

    def turn(self, purged: Purged | None) -> Turn:
        setting = self.setting

        def clean(text: str, chars: int) -> str:
            # Cut last, or the start of a secret could stay behind.
            text = storable(text[: chars + 10_000])
            text = _blank(text, purged) if purged else text
            return clamp(redact(text, setting.patterns), chars)

        injected = clean(self.injected, MAX_INJECTED_CHARS)
        lines = [Line(piece.kind, None, piece.text) for piece in pieces(injected, self.bare)]
        total, answer = tokens(injected), tokens("\n".join(x.text for x in lines if x.kind is Kind.DIALECTIC))
        unknown = f"{'the ' if self.source == TRANSCRIPT else ''}{self.source} does not say"
        if any(line.kind is not Kind.DIALECTIC for line in lines):
            base = Layer(Outcome.INJECTED, tokens=total - answer)
        elif self.silence.reason:
            base = Layer(self.silence.outcome, clean(self.silence.reason, 300))
        else:
            base = Layer(reason=f"nothing was injected, and {unknown} why")
        return Turn(
            "claude" if self.source == TRANSCRIPT else "hermes",
            storable(setting.session),
            self.number,
            clean(self.prompt, MAX_MESSAGE_CHARS),
            injected,
            total,
            self.blocked_ms,
            base,
            Layer(Outcome.INJECTED, tokens=answer) if answer else Layer(reason=f"{unknown} whether it was asked"),
            lines=lines,
            created_at=stamp(datetime.fromtimestamp(self.at, UTC)),
            conversation=storable(self.conversation),
            epoch=self.epoch,
            workspace=setting.workspace if self.at >= setting.since else None,
            observer=setting.observer,
            observed=setting.observed,
            source=self.source,
        )


def _blank(text: str, purged: Purged) -> str:
    """Only hashes are left of what was purged, so try each line, and each run of lines that could be one text."""
    lines = [piece.text for piece in pieces(text)]
    spans = {tuple(lines[start : start + size]) for start in range(len(lines)) for size in range(1, SPAN + 1)}
    runs = {digest(joined): run for run in spans for joined in {" ".join(run), "; ".join(run)}}
    for run in sorted((runs[found] for found in purged(list(runs))), key=len, reverse=True):
        text = re.sub(r"(?<!\w)" + r"[;\s]+".join(map(re.escape, run)) + r"(?!\w)", PURGED, text)
    return text
