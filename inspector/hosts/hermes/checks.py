"""What `doctor` finds out about Hermes."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

from inspector.config import paths
from inspector.config.settings import Config
from inspector.diagnose.checks import Check
from inspector.errors import InspectorError
from inspector.hosts.hermes.bookmarks import Bookmarks
from inspector.hosts.hermes.install import NAME, plugin_files, plugin_folder
from inspector.hosts.hermes.selection import HermesConfig
from inspector.text import clamp, count

START = 15  # seconds
_BUILT_IN = ("memory_enabled", "user_profile_enabled")


def checks(config: Config) -> Iterator[Check]:
    request, folder = config.request, plugin_folder(config.request)
    profile = paths.hermes_profile(request)
    fix = f"Run `honcho-inspector install hermes{f' --profile {profile}' if profile else ''}`, then restart Hermes."
    try:
        hermes = HermesConfig(paths.hermes_home(request) / "config.yaml")
    except (InspectorError, OSError) as error:
        yield Check("Hermes provider", "fail", str(error), "Mend Hermes's config.yaml.")
        return
    selected = hermes.provider == NAME
    if not (folder / "__init__.py").exists():
        yield Check("Hermes plugin", "fail" if selected else "warn", f"not installed in {folder.parent}", fix)
    else:
        current = all(paths.read(folder / name, "replace") == text for name, text in plugin_files().items())
        stale = Check("Hermes plugin", "warn", f"{folder} is from another version or copy of {NAME}", fix)
        yield Check("Hermes plugin", "ok", str(folder)) if current else stale
        trouble = _start_trouble(folder, config)
        yield Check("Hermes child", "fail", trouble, fix) if trouble else Check("Hermes child", "ok", "starts")
    if selected:
        yield Check("Hermes provider", "ok", f"{NAME} is selected")
    else:
        detail = f"{NAME} is not selected: Hermes uses {hermes.provider or 'built-in memory alone'}"
        yield Check("Hermes provider", "fail" if folder.exists() else "warn", detail, fix)
    if not config.settings.enabled:
        where = config.origins.get("enabled", "the settings")
        yield Check("Hermes memory", "fail", "`enabled` is false, so Hermes gets none", f"Make it true: {where}.")
    bookmarks = Bookmarks(paths.hermes_home(request))
    if waiting := len(bookmarks.files()):
        detail = f"{count(waiting, 'turn')} not saved yet, noted in {bookmarks.folder}"
        yield Check("Hermes turns", "warn", detail, "Start Hermes with the HONCHO_ variables that it had then.")
    yield from _built_in(config, hermes)


def _start_trouble(folder: Path, config: Config) -> str:
    env = {name: value for name, value in config.request.env.items() if not name.startswith("PYTHON")}
    try:
        command = json.loads((folder / "child.json").read_text())["command"]
        done = subprocess.run(command, input="", env=env, capture_output=True, text=True, timeout=START)
    except OSError as error:
        return f"can't use {error.filename}: {error.strerror}"
    except subprocess.TimeoutExpired:
        return f"did not start within {START} s"
    except ValueError, LookupError, TypeError:
        return f"{folder / 'child.json'} is damaged"
    last = clamp(done.stderr.strip().rpartition("\n")[2], 200)
    return f"stops with status {done.returncode}: {last}" if done.returncode else ""


def _built_in(config: Config, hermes: HermesConfig) -> Iterator[Check]:
    """A provider has no way to turn Hermes's own memory files off."""
    if "honcho" not in (config.settings.memory_mode, *config.settings.peer_memory_modes.values()):
        return
    if still_on := [
        f"memory.{name}" for name in _BUILT_IN if hermes.memory.get(name, True) not in (False, "off", "no")
    ]:
        detail = "the memory mode is honcho, but Hermes still keeps its own memory files"
        yield Check("Hermes memory files", "warn", detail, f"Set {' and '.join(still_on)} to false in {hermes.path}.")
    else:
        yield Check("Hermes memory files", "ok", "off, as memory mode honcho asks")
