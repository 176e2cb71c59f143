"""Listing and deleting through 50 ms of added latency, beside the SDK's own loops.

    python benchmarks/distant_server.py URL

URL is a disposable Honcho that needs no key. One workspace is left there.
"""

import argparse
import asyncio
import json
import tempfile
import threading
import time
import uuid
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from honcho import Honcho
from workload import PROGRAM, isolate, run, write_export

LATENCY = 0.05


def delayed(url):
    """The URL of a loopback relay that holds each request back."""
    target, loop = urlsplit(url), asyncio.new_event_loop()

    async def pipe(reader, writer, requests):
        with suppress(ConnectionError):
            while data := await reader.read(1 << 16):
                if requests and b" HTTP/1.1\r\n" in data:
                    await asyncio.sleep(LATENCY)
                writer.write(data)
        writer.close()

    async def relay(reader, writer):
        far_reader, far_writer = await asyncio.open_connection(target.hostname, target.port)
        await asyncio.gather(pipe(reader, far_writer, True), pipe(far_reader, writer, False))

    server = loop.run_until_complete(asyncio.start_server(relay, "127.0.0.1", 0))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"


def timed(work):
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("url")
    url, workspace = parser.parse_args().url, f"bench-{uuid.uuid4().hex[:8]}"
    with tempfile.TemporaryDirectory() as name:
        isolate(name)
        run(PROGRAM, "--url", url, "import", write_export(Path(name) / "export.jsonl", workspace, 15_000, 0))
        far = delayed(url)
        ours = [PROGRAM, "--url", far, "-w", workspace, "conclusions"]
        view = Honcho(base_url=far, workspace_id=workspace, api_key="none").peer("user").conclusions
        print("| work | ours, whole process | SDK loop, in a running process | times as fast |\n|---|---|---|---|")

        took, _, output = run(*ours, "list", "user", "--json")
        ids = list({row["id"] for row in json.loads(output)})
        theirs, their_ids = timed(lambda: {row.id for row in view.list(size=100)})
        cells = f"{took:.1f} s, {len(ids):,} rows | {theirs:.1f} s, {len(their_ids):,} rows"
        print(f"| list 15,000 | {cells} | {theirs / took:.1f} |", flush=True)

        took = run(*ours, "delete", *ids[:1000], "--yes")[0]
        theirs, _ = timed(lambda: [view.delete(one) for one in ids[1000:2000]])
        assert view.list().total == 13_000
        print(f"| delete 1,000 | {took:.1f} s | {theirs:.1f} s | {theirs / took:.1f} |")


if __name__ == "__main__":
    main()
