"""Generated workspaces, and timing of whole processes."""

import compileall
import itertools
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

PROGRAM = str(Path(sys.executable).with_name("honcho-inspector"))
_SYLLABLES = ["".join(pair) for pair in itertools.product("bdfgklmnprtvz", "aeiou")]
WORDS = random.Random(0).sample(["".join(parts) for parts in itertools.product(_SYLLABLES, repeat=3)], 30_000)
# Word frequencies fall as in natural text, once its hundred commonest words are set aside as stop words.
_WEIGHTS = list(itertools.accumulate(1 / rank for rank in range(100, len(WORDS) + 100)))


def words(dice, number):
    return " ".join(dice.choices(WORDS, cum_weights=_WEIGHTS, k=number))


def write_export(path, workspace, conclusions, messages, seed=1):
    """Peers `user` and `agent`, in sessions of 50 messages. Two conclusions in three are throwaway."""
    dice, start = random.Random(seed), datetime(2026, 1, 1, tzinfo=UTC)

    def records():
        yield {"type": "export", "version": 1, "workspace": workspace}
        yield from ({"type": "peer", "id": peer} for peer in ("user", "agent"))
        yield from ({"type": "session", "id": f"s{n}", "peers": ["user", "agent"]} for n in range(-(-messages // 50)))
        for n in range(messages):
            said = {"session": f"s{n // 50}", "peer": ("user", "agent")[n % 2], "content": f"I said {words(dice, 14)}."}
            yield {"type": "message", **said, "created_at": (start + timedelta(seconds=n)).isoformat()}
        for n in range(conclusions):
            text = f"User is asking about step {n}" if n % 3 else f"User likes {words(dice, 6)}"
            when = (start + timedelta(seconds=n)).isoformat()
            yield {"type": "conclusion", "observer": "user", "observed": "user", "content": text, "created_at": when}
        yield {"type": "card", "observer": "user", "observed": "user", "lines": ["Name: User"]}

    with path.open("w") as file:
        file.writelines(json.dumps(record) + "\n" for record in records())
    return path


def isolate(folder):
    """An empty HOME for this process and its children, and compiled bytecode, as an installed copy has."""
    compileall.compile_dir(Path(__file__).parent.parent / "inspector", quiet=1)
    for name in [name for name in os.environ if name.startswith(("HONCHO_", "HERMES_", "CLAUDE_", "XDG_"))]:
        del os.environ[name]
    os.environ |= {"HOME": str(folder), "USER": "user"}


def run(*command, read=True):
    """Seconds, peak megabytes and standard output of a process that must succeed.

    A child's peak is never below its parent's, so keep the parent small where that figure matters.
    """
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        began = time.perf_counter()
        process = subprocess.Popen([*map(str, command)], stdin=subprocess.DEVNULL, stdout=output, stderr=errors)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        took = time.perf_counter() - began
        output.seek(0)
        errors.seek(0)
        assert not process.returncode, errors.read()
        return took, usage.ru_maxrss / 1024, output.read() if read else b""


def p95(values):
    return statistics.quantiles(values, n=20)[-1]
