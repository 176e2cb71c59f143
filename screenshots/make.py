"""Make the screenshots by using the demo: `python screenshots/make.py [FOLDER]`. It needs the DejaVu Sans Mono font."""

import asyncio
import re
import sys
import tempfile
import threading
from itertools import islice
from pathlib import Path

import resvg_py

from inspector.diagnose import demo
from inspector.tui.app import Inspector

SIZE = (120, 36)
FONT = "DejaVu Sans Mono"
CELL, ADVANCE = 12.2, 0.60205  # the width of a cell in Rich's SVG, and of the font's letters in em


def png(svg: str) -> bytes:
    svg = re.sub(r"@font-face \{.*?\}", "", svg, flags=re.DOTALL)
    svg = re.sub(r"font-family: [^;]+;", f"font-family: {FONT};", svg)
    svg = svg.replace("font-size: 20px", f"font-size: {CELL / ADVANCE}px")
    return bytes(resvg_py.svg_to_bytes(svg_string=svg, font_family=FONT))


async def tour(scratch: Path, folder: Path) -> None:
    config = demo.create(scratch)
    turns = demo.play(config, threading.Event(), pace=0.5)
    list(islice(turns, len(demo.SCRIPT) + 1))
    app = Inspector(config)
    async with app.run_test(size=SIZE) as pilot:

        async def shoot(name: str, *keys: str) -> None:
            for key in keys:
                await pilot.press(key)
                await pilot.pause(0.1)
            await pilot.pause(1)
            (folder / f"{name}.png").write_bytes(png(app.export_screenshot()))

        await shoot("1-timeline")
        await shoot("2-turn", "enter")
        await shoot("3-edit", "enter", "e", "ctrl+u", *"Ada's home is in Lisbon.")
        await pilot.press("enter")
        await asyncio.to_thread(next, turns)
        await pilot.pause(1)
        await shoot("4-corrected", "enter")
        await shoot("conclusions", "escape", "3", "/", *"report", "enter", "j")
        await shoot("search", "escape", "4", *"reports", "enter")
        await shoot("review", "6", "right", "right")
        await shoot("light", "3", "T")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        asyncio.run(tour(Path(scratch), Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent))
