"""Every feature on the local store, through the command line, the provider, a hook and MCP.

    python benchmarks/scale.py [SIZE ...]

A size is that many conclusions and that many messages. Commands and hooks are whole processes.
"""

import argparse
import asyncio
import json
import os
import random
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from workload import PROGRAM, WORDS, isolate, p95, run, words, write_export
lazy from mcp import Client, StdioServerParameters

lazy from inspector.config.load import load
lazy from inspector.config.settings import Identity, Request
lazy from inspector.provider.conversation import Conversation
lazy from inspector.service import Service


def commands(ours, folder, size):
    export = write_export(folder / "export.jsonl", "big", size, size)
    prompt = f"{WORDS[5]} {WORDS[900]} {WORDS[4000]}"

    def once(name, *arguments):
        took, megabytes, _ = run(*ours, *arguments, read=False)
        return name, f"{1000 * took:,.0f} ms" + (f", {megabytes:,.0f} MB" if megabytes > 100 else "")

    def newest():
        return json.loads(run(*ours, "conclusions", "list", "user", "--limit", 1, "--json")[2])[0]["id"]

    yield once("`import`", "import", export)
    yield once("`export`", "export", folder / "out.jsonl")
    yield once("`diff`", "diff", export)
    yield once("`sessions`", "sessions")
    yield once("`card`", "card", "user")
    yield once("`conclusions list`, all as JSON", "conclusions", "list", "user", "--json")
    yield once("`conclusions list --contains`", "conclusions", "list", "user", "--contains", WORDS[900])
    yield once("`conclusions list --query`", "conclusions", "list", "user", "--query", prompt, "--limit", 10)
    yield once("`search`", "search", prompt, "--peer", "user")
    yield once("`ask`", "ask", "user", prompt)
    yield once("`replay`, 25 turns", "replay", "s1", "--peer", "user")
    yield once("`preview`", "preview", prompt, "--peer", "user")
    yield once("`why`, never said", "why", "owns a yacht")
    yield once("`conclusions add`", "conclusions", "add", "user", "User owns a bicycle")
    yield once("`conclusions edit`", "conclusions", "edit", newest(), "User owns a tandem")
    yield once("`conclusions delete --purge`", "conclusions", "delete", newest(), "--purge", "--yes")
    for kind in ("duplicates", "contradictions", "noise", "secrets", "returned", "peers"):
        yield once(f"`review {kind}`", "review", kind, "user", "--json", "--rules-only")
    yield once("delete two thirds", "conclusions", "delete", "--about", "user", "--contains", "about step", "--yes")
    yield once("`history`", "history")
    yield once("`undo` of that", "undo")


def in_process(store):
    service, dice = Service(load(Request(store=store, workspace="big"))), random.Random(7)
    conversation = Conversation(service, Identity("hermes", "bench", "now", "user", "agent", "user"))
    work = {
        "search in a running process, p95": lambda query: service.search(query, limit=10),
        "a provider's turn, p95": conversation.turn,
    }
    for name, call in work.items():
        times = []
        for _ in range(100):
            query, began = f"What about {words(dice, dice.randint(1, 6))}?", time.perf_counter()
            call(query)
            times.append(time.perf_counter() - began)
            conversation.wait(10)
        yield name, f"{1000 * p95(times):,.0f} ms"


def hosts(ours, folder):
    dice, times = random.Random(8), []
    for _ in range(5):
        event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(folder), "prompt": words(dice, 5)}
        began = time.perf_counter()
        subprocess.run([*map(str, ours), "hook"], input=json.dumps(event).encode(), capture_output=True, check=True)
        times.append(time.perf_counter() - began)
        time.sleep(1)
    yield "a hook that recalls", f"{1000 * statistics.median(times):,.0f} ms"

    async def tools():
        server = StdioServerParameters(command=PROGRAM, args=[*map(str, ours[1:]), "mcp"], env=dict(os.environ))
        async with Client(server) as client:
            for name in ("honcho_search", "honcho_search", "honcho_reasoning"):
                began = time.perf_counter()
                assert not (await client.call_tool(name, {"query": words(dice, 3)})).is_error
                found[f"MCP `{name}`"] = f"{1000 * (time.perf_counter() - began):,.0f} ms"

    found = {}
    asyncio.run(tools())
    yield from found.items()


def measure(size):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        isolate(folder)
        ours = [PROGRAM, "--store", folder / "store.db", "-w", "big"]
        return [*commands(ours, folder, size), *in_process(folder / "store.db"), *hosts(ours, folder)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sizes", nargs="*", type=int, default=[100, 100_000, 1_000_000])
    sizes, table = parser.parse_args().sizes, {}
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for column in pool.map(measure, sizes):
            for work, figure in column:
                table.setdefault(work, []).append(figure)
    print("| work |", *(f"{size:,} |" for size in sizes), "\n|---|" + "---|" * len(sizes))
    for work, figures in table.items():
        print(f"| {work} |", " | ".join(figures), "|")


if __name__ == "__main__":
    main()
