"""Whole processes beside the official `honcho-cli`, taking turns, on a disposable Honcho that needs no key.

    python benchmarks/official_cli.py URL PATH_OF_HONCHO [--runs N]

It leaves one workspace on the server, with 15,000 conclusions and 5,000 messages.
"""

import argparse
import json
import os
import statistics
import tempfile
import uuid
from pathlib import Path

from workload import PROGRAM, WORDS, isolate, run, write_export


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("url")
    parser.add_argument("honcho")
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("--workspace", help="one that an earlier run has filled")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, workspace = Path(name), options.workspace or f"bench-{uuid.uuid4().hex[:8]}"
        isolate(folder)
        export = write_export(folder / "export.jsonl", workspace, 15_000, 5_000)
        local, remote = [PROGRAM, "--store", folder / "store.db"], [PROGRAM, "--url", options.url, "-w", workspace]
        for target in (local, remote):
            run(*target, "import", export)
        os.environ |= {"HONCHO_NO_UPDATE_CHECK": "1", "HONCHO_CONFIG_DIR": str(folder / "theirs")}
        theirs = ["env", f"HONCHO_BASE_URL={options.url}", "HONCHO_API_KEY=local", options.honcho]
        print(f"workspace {workspace}\n\n| work | ours, ms | honcho-cli, ms | times as fast |\n|---|---|---|---|")
        compare(local, remote, theirs, workspace, options.runs)


def compare(local, remote, theirs, workspace, runs):
    word, place = WORDS[300], ["-w", workspace, "--json"]
    pair = [*place, "--observer", "user", "--observed", "user"]
    listing = ["conclusions", "list", "user", "--observer", "user", "--json"]
    both = {
        "list 100 conclusions": ([*listing, "--limit", 100], ["conclusion", "list", *pair, "--limit", 100]),
        "rank conclusions": ([*listing, "--query", word, "--limit", 10], ["conclusion", "search", word, *pair]),
        "search messages": (["search", word, "--limit", 10, "--json"], ["workspace", "search", word, *place]),
    }
    on_server = {
        "workspaces": (["workspaces", "--json"], ["workspace", "list", "--json"]),
        "peers": (["peers", "--json"], ["peer", "list", *place]),
        "sessions": (["sessions", "--json"], ["session", "list", *place]),
        "messages": (["messages", "s1", "--json"], ["message", "list", "s1", "--last", 50, *place]),
        "card": (["card", "user", "--json"], ["peer", "card", "user", *place]),
        "search by peer": (
            ["search", word, "--peer", "user", "--limit", 10, "--json"],
            ["peer", "search", word, "-p", "user", *place],
        ),
        "ask": (["ask", "user", "who?", "--json"], ["peer", "chat", "who?", "-p", "user", *place]),
        "add": (["conclusions", "add", "user", "x", "--json"], ["conclusion", "create", "x", *pair]),
    }
    cases = {"`--help`": ([PROGRAM, "--help"], ["--help"])}
    cases |= {f"local: {name}": ([*local, *ours], other) for name, (ours, other) in both.items()}
    cases |= {f"server: {name}": ([*remote, *ours], other) for name, (ours, other) in (both | on_server).items()}
    for name, (ours, other) in cases.items():
        report(name, [(run(*ours)[0], run(*theirs, *other)[0]) for _ in range(runs + 1)][1:])

    ids = [row["id"] for row in json.loads(run(*remote, *listing, "--limit", 200 + 2 * runs)[2])]

    def delete(number):
        ours = run(*remote, "conclusions", "delete", *(ids.pop() for _ in range(number)), "--yes")[0]
        return ours, sum(
            run(*theirs, "conclusion", "delete", *pair, "--yes", "--", ids.pop())[0] for _ in range(number)
        )

    report("server: delete 1", [delete(1) for _ in range(runs)])
    report("server: delete 100 (one run)", [delete(100)])


def report(name, pairs):
    ours, theirs = (1000 * statistics.median(side) for side in zip(*pairs, strict=True))
    print(f"| {name} | {ours:,.0f} | {theirs:,.0f} | {theirs / ours:.1f} |", flush=True)


if __name__ == "__main__":
    main()
