"""What Claude Code waits for: each command as a whole process, beside `python -c "import honcho"`.

    python benchmarks/hooks.py [--runs N]

The commands take turns, so that a busy machine slows them alike. Each hook's worker ends before the next is timed.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from workload import isolate

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT))

from tests.claude.host import Claude, told  # noqa: E402
from tests.fake_honcho import FakeHoncho  # noqa: E402

BASELINE = 'python -c "import honcho"'


def measure(claude, fake, runs):
    def recall(number):
        assert f"topic{number} " in told(claude.say(f"What do I think of topic{number}?", prompt_id=f"p{number}"))

    cases = {
        BASELINE: (None, lambda number: subprocess.run([sys.executable, "-c", "import honcho"], check=True)),
        "statusline": (0.5, lambda number: claude.status()),
        "Stop": (0.8, lambda number: claude.reply(f"Reply {number}")),
        "PostToolUse": (0.8, lambda number: claude.use("Bash", command=f"make target{number}")),
        "a trivial prompt": (0.8, lambda number: claude.say("ok")),
        "a prompt that recalls": (1.6, recall),
    }
    facts = [{"observer": "ada", "observed": "ada", "content": f"Ada finds topic{n} dull"} for n in range(runs + 1)]
    fake.seed_conclusions("claude_code", facts[:1])
    claude.start()
    fake.seed_conclusions("claude_code", facts[1:])
    times = {name: [] for name in cases}
    for number in range(1, runs + 1):
        for name, (_, run) in cases.items():
            claude.settle()
            began = time.perf_counter()
            run(number)
            times[name].append((time.perf_counter() - began) * 1000)
    claude.settle()
    assert len(fake.messages("claude_code")) == 4 * runs
    return {name: (most, times[name]) for name, (most, _) in cases.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=15)
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as folder, FakeHoncho() as fake:
        isolate(folder)
        os.environ |= {"USER": "ada", "HONCHO_INSPECTOR_HOME": f"{folder}/inspector"}
        results = measure(Claude(Path(folder), base_url=fake.url, save_tool_use=True), fake, runs)
    baseline = statistics.median(results[BASELINE][1])
    print(f"| what | median of {runs}, ms | range | ratio | at most |\n|---|---|---|---|---|")
    for name, (most, times) in results.items():
        median = statistics.median(times)
        print(f"| {name} | {median:.0f} | {min(times):.0f}-{max(times):.0f} | {median / baseline:.2f} | {most or ''} |")


if __name__ == "__main__":
    main()
