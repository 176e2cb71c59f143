"""How quick the terminal app is on a large store: `python benchmarks/tui.py`, whose --help lists the sizes.

It runs the real command on a 200x50 pseudo-terminal and times from each cause until its effect is in the output.
Memory is read from /proc, so it needs Linux.
"""

import argparse
import compileall
import os
import random
import re
import select
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import stock_records

import inspector
from inspector.codec import dumps
from inspector.config.load import load
from inspector.config.settings import Request
from inspector.model import Conclusion, Kind, Layer, Line, Outcome, Peer, Turn, stamp
from inspector.service import Service
from inspector.service.transfer.importer import import_file

EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("Timeline")
Empty().run()
"""
WORDS = "tea bicycle report bridge sister doctor garden piano coffee train budget holiday kitchen museum".split()  # noqa: SIM905
TARGETS = {
    "first frame of an empty Textual app": "",
    "first frame": "2 x the empty app's",
    "first conclusions, from launch": "1000 ms",
    "newest turns, from launch": "1000 ms",
    "all conclusions, from launch": "",
    "a key press to its frame, conclusions": "16 ms",
    "a key press to its frame, timeline": "16 ms",
    "filter as you type": "100 ms",
    "a turn in another process to its row": "250 ms",
    "a stock plugin's newest turn, from launch": "1000 ms",
}


class Terminal:
    def __init__(self, descriptor: int, pid: int, began: float) -> None:
        self.descriptor, self.pid, self.began, self.output = descriptor, pid, began, b""

    def wait(self, text: str) -> float:
        """Milliseconds from the last cause until the text has been drawn."""
        while text.encode() not in re.sub(rb"\x1b\[[0-9;]*m", b"", self.output):
            if not select.select([self.descriptor], [], [], 60)[0]:
                raise TimeoutError(f"{text!r} never showed.")
            self.output += os.read(self.descriptor, 1 << 20)
        return 1000 * (time.perf_counter() - self.began)

    def rest(self, seconds: float = 0.15) -> None:
        while select.select([self.descriptor], [], [], seconds)[0]:
            os.read(self.descriptor, 1 << 20)
        self.output, self.began = b"", time.perf_counter()

    def press(self, key: str, effect: str) -> float:
        self.rest()
        os.write(self.descriptor, key.encode())
        return self.wait(effect)

    def peak_megabytes(self) -> float:
        return int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{self.pid}/status").read_text())[0]) / 1024


@contextmanager
def launched(env: dict[str, str], *arguments: str) -> Iterator[Terminal]:
    ours, theirs = os.openpty()
    began = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], stdin=theirs, stdout=theirs, stderr=theirs, env=env) as process:
        try:
            yield Terminal(ours, process.pid, began)
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


def turn(service: Service, number: int, prompt: str, moment: datetime, told: list[Conclusion]) -> Turn:
    lines = [Line(Kind.CONCLUSION, row.id, row.content, *row.scope) for row in told]
    server, workspace = service.place
    return Turn(
        "hermes", f"s{number // 50}", number % 50 + 1, prompt, "\n".join(row.content for row in told), 80, 20,
        Layer(Outcome.INJECTED), lines=lines, created_at=stamp(moment), conversation=f"c{number // 50}",
        server=server, workspace=workspace,
    )  # fmt: skip


def fill(service: Service, folder: Path, size: int) -> list[Conclusion]:
    """`size` conclusions, newest first, and as many turns."""
    dice, now = random.Random(1), datetime.now(UTC)

    def conclusion(n: int) -> Conclusion:
        text = f"Fact {n}: Ada talks about her {' and '.join(dice.sample(WORDS, 4))}."
        return Conclusion(dice.randbytes(10).hex(), "ada", "ada", text, created_at=stamp(now - timedelta(minutes=n)))

    rows = [conclusion(n) for n in range(size)]
    records = [{"type": "export", "version": 1, "workspace": "large"}, Peer("ada"), *reversed(rows)]
    (export := folder / "large.jsonl").write_text("".join(f"{dumps(record)}\n" for record in records))
    import_file(service, export)
    with service.journal.db.write():
        for n in range(size):
            moment = now - timedelta(minutes=size - n)
            service.journal.turns.save(turn(service, n, f"Prompt {n}?", moment, dice.sample(rows, 5)))
    return rows


def environment(home: str) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name in ("PATH", "PYTHONPYCACHEPREFIX")}
    return kept | {"HOME": home, "COLUMNS": "200", "LINES": "50", "TERM": "xterm-256color"}


def on_transcripts(megabytes: int, runs: int) -> Iterator[tuple[float, float]]:
    """With an empty journal each time: milliseconds to the newest turn, and the peak memory five seconds later."""
    with tempfile.TemporaryDirectory() as home:
        turns = megabytes * 10**6 // stock_records.TURN_BYTES
        turns = stock_records.transcripts(Path(home), turns, min(turns, 5000))
        for run in range(runs):
            with launched(environment(home) | {"HONCHO_INSPECTOR_HOME": f"{home}/{run}"}, "-m", "inspector") as app:
                took = app.wait(f"prompt {turns - 1} ")
                while time.perf_counter() < app.began + took / 1000 + 5:
                    if select.select([app.descriptor], [], [], 0.1)[0]:
                        os.read(app.descriptor, 1 << 20)
                yield took, app.peak_megabytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--megabytes", type=int, default=1000, help="of transcripts")
    options = parser.parse_args()
    compileall.compile_dir(Path(inspector.__file__).parent, quiet=1)
    times, peak = defaultdict[str, list[float]](list), 0.0
    with tempfile.TemporaryDirectory() as folder:
        env = environment(folder) | {"HONCHO_INSPECTOR_HOME": folder}
        service = Service(load(Request(workspace="large", cwd=Path(folder), env=env)))
        rows = fill(service, Path(folder), options.size)
        newest = f"Prompt {options.size - 1}?"
        for run in range(options.runs):
            with launched(env, "-c", EMPTY_APP) as empty:
                times["first frame of an empty Textual app"].append(empty.wait("Timeline"))
            with launched(env, "-m", "inspector") as app:
                times["first frame"].append(app.wait("Timeline"))
                times["first conclusions, from launch"].append(app.wait("Fact 0:"))
            with launched(env, "-m", "inspector") as app:
                times["newest turns, from launch"].append(app.wait(newest))
                times["all conclusions, from launch"].append(app.wait(f" {options.size:,} conclusions "))
                app.rest(1)
                for n in range(5):
                    newest = f"Live {run}.{n}!"
                    app.rest(0.5 + n / 50)
                    service.journal.turns.save(turn(service, n, newest, datetime.now(UTC), rows[:5]))
                    times["a turn in another process to its row"].append(app.wait(newest))
                app.rest(1)
                times["a key press to its frame, timeline"] += [app.press("k", "▌") for _ in range(25)]
                app.press("3", "▌")
                times["a key press to its frame, conclusions"] += [app.press("j", "▌") for _ in range(25)]
                app.press("/", "meaning")
                for end, key in enumerate(typed := "fact 1234", 1):
                    matching = sum(typed[:end].strip() in row.content.lower() for row in rows)
                    took = app.press(key, f" {matching:,} of" if key.isdigit() else "")
                    times["filter as you type"] += [took] if key.isdigit() else []
                peak = max(peak, app.peak_megabytes())
    launches, peaks = zip(*on_transcripts(options.megabytes, options.runs), strict=True)
    times["a stock plugin's newest turn, from launch"] += launches
    print(f"{options.size:,} conclusions and turns; {options.megabytes:,} MB of transcripts; {options.runs} runs\n")
    print("| what | median | worst | target |\n|---|---|---|---|")
    for what, target in TARGETS.items():
        print(f"| {what} | {statistics.median(times[what]):.0f} ms | {max(times[what]):.0f} ms | {target} |")
    print(f"| memory | | {peak:.0f} MB | 300 MB |")
    print(f"| memory, on the transcripts | | {max(peaks):.0f} MB | 300 MB |")


if __name__ == "__main__":
    main()
