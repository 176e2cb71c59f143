"""Writing the plugin folder and selecting it, and taking both back."""

import json
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from inspector.config import paths
from inspector.config.hermes import RECORD
from inspector.config.settings import Request, Settings
from inspector.errors import NotFound, ReadOnly
from inspector.files import replacing
from inspector.hosts.hermes import bookmarks
from inspector.hosts.hermes.agent import terms
from inspector.hosts.hermes.selection import Edit, HermesConfig

NAME = paths.APP
_MANIFEST = f"""name: {NAME}
kind: exclusive
description: Honcho memory that shows what each turn was told, and lets you fix it.
"""


def plugin_folder(request: Request) -> Path:
    return paths.hermes_home(request) / "plugins" / NAME


def plugin_files() -> dict[str, str]:
    """They name our Python and nothing of the user's, so the folder can be copied to another home."""
    child = {"command": [sys.executable, "-P", "-m", __package__], **terms(Settings())}
    child["bookmarks"] = {"folder": bookmarks.FOLDER, "variables": bookmarks.SAME}
    return {
        "child.json": json.dumps(child, indent=2) + "\n",
        "plugin.yaml": _MANIFEST,
        "__init__.py": Path(__file__).with_name("plugin.py").read_text(),
    }


def install(request: Request) -> list[str]:
    config, folder, done = _config(request), plugin_folder(request), []
    files = plugin_files()
    if config.provider != NAME:
        text, edit = config.selecting(NAME)
        created = not config.path.exists()
        files[RECORD] = json.dumps({"provider": config.provider, "edit": edit, "created": created}) + "\n"
    if stale := {name: content for name, content in files.items() if paths.read(folder / name, "replace") != content}:
        for name, content in stale.items():
            _write(folder / name, content)
            (folder / name).chmod(0o644)
        done.append(f"Wrote the plugin to {folder}.")
    if config.provider != NAME:
        _write(config.path, text)
        done.append(f"Selected it in {config.path}{f', in place of {config.provider}' if config.provider else ''}.")
    done.append("Restart Hermes to use it." if done else f"Already installed and selected in {config.path.parent}.")
    if request.url or request.store or request.workspace or request.config:
        done.append("Hermes does not get this command's flags. Choose its memory with `honcho-inspector setup`.")
    return done


def uninstall(request: Request) -> list[str]:
    config, folder, done = _config(request), plugin_folder(request), []
    if config.provider == NAME:
        provider, edit, created = "", Edit("", ""), False
        with suppress(ValueError, LookupError, TypeError):  # a folder that was copied in may have no record
            record = json.loads(paths.read(folder / RECORD) or "")
            provider, edit, created = record["provider"], Edit(*record["edit"]), record["created"]
        if (text := config.restoring(provider, edit)) or not created:
            _write(config.path, text)
        else:
            config.path.unlink()
        done.append(f"Put back {provider or 'built-in memory alone'} in {config.path}.")
    if folder.is_symlink() or folder.exists():
        (Path.unlink if folder.is_symlink() else shutil.rmtree)(folder)
        with suppress(OSError):  # other plugins are there
            folder.parent.rmdir()
        done.append(f"Removed {folder}. Memory and the journal stay.")
    return done or [f"Not installed in {config.path.parent}."]


def _config(request: Request) -> HermesConfig:
    if request.read_only:
        raise ReadOnly("Hermes's set-up can't be changed under --read-only. Run again without it.")
    home, profile = paths.hermes_home(request), paths.hermes_profile(request)
    known = sorted(path.name for path in paths.hermes_root(request).glob("profiles/*/"))
    if profile and profile not in known:
        raise NotFound(f"Hermes has no profile {profile!r}. Choose one of: {', '.join(['default', *known])}.")
    return HermesConfig(home / "config.yaml")


def _write(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text)
