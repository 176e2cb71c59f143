"""What memory cost a conversation."""

from collections.abc import Sequence
from typing import NamedTuple

from inspector.model import Turn
from inspector.text import digest, tokens

_BARS = "▁▂▃▄▅▆▇█"


class Cost(NamedTuple):
    """Each list has one value for each turn."""

    tokens: list[int]
    repeated: list[int]  # tokens of lines that the model had already
    blocked_ms: list[int | None]
    dialectic_calls: list[int]

    @property
    def repeated_share(self) -> float:
        return sum(self.repeated) / (sum(self.tokens) or 1)

    def __str__(self) -> str:
        known = [ms for ms in self.blocked_ms if ms is not None]
        blocked = f"{sum(known):,} ms blocked, {sum(self.dialectic_calls)} dialectic calls"
        return (
            f"{sum(self.tokens):,} tokens, {self.repeated_share:.0%} repeated, {blocked if known else 'time unknown'}"
        )


def cost(turns: Sequence[Turn]) -> Cost:
    seen, repeated = set[tuple[str, int, str]](), []
    for turn in turns:
        lines = {(turn.conversation, turn.epoch, digest(line.text)): line for line in turn.lines}
        repeated.append(sum(tokens(line.text) for key, line in lines.items() if key in seen))
        seen |= lines.keys()
    calls = [turn.call.passes if turn.call else 0 for turn in turns]
    return Cost([turn.tokens for turn in turns], repeated, [turn.blocked_ms for turn in turns], calls)


def plot(values: Sequence[int | None], width: int, top: int | None = None) -> str:
    """At most `width` bars, each the highest of its turns. Nothing is `·`, and unknown is `?`."""
    size = -(-len(values) // width) or 1
    groups = (values[start : start + size] for start in range(0, len(values), size))
    bars = [max((value for value in group if value is not None), default=None) for group in groups]
    top = max(top or 1, *(bar or 0 for bar in bars), 1)
    return "".join("?" if bar is None else _BARS[(bar * 8 - 1) // top] if bar else "·" for bar in bars)
