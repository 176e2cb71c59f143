"""A Claude Code workspace for each directory, so that one client's memory never shows in another's project."""

from collections.abc import Sequence
from pathlib import Path

from inspector.config import own_file, paths
from inspector.config.git import repositories, repository
from inspector.config.layers import Given, Layer, first
from inspector.config.names import hashed, slug
from inspector.config.own_file import Directory
from inspector.config.settings import Request, Route
from inspector.model import Json
lazy from inspector.config.edit import editing, update


def project(directory: Path) -> Path:
    """The main folder of the repository around a directory, or else the directory itself."""
    repo = repository(directory)
    return repo.main if repo else directory


def isolated_name(directory: Path) -> str:
    return hashed(slug(directory.name) or "folder", str(directory))


def _stands_for(directory: Path) -> list[Path]:
    """The directories whose exact entry covers this one, the nearest first."""
    return [directory, *[*(repo.root, repo.main) for repo in repositories(directory)]]


def covering(directory: Path, entries: Sequence[Directory]) -> Directory | None:
    """An exact entry, or else the longest rule. Of two alike, the earlier wins."""
    if not entries:
        return None
    for path in _stands_for(directory):
        if exact := [entry for entry in entries if entry.path == path and not entry.tree]:
            return exact[0]
    repo = repository(directory)
    # A worktree goes with its repository, wherever it was put.
    for path in (repo.main / directory.relative_to(repo.root) if repo else directory, directory):
        if rules := [entry for entry in entries if entry.tree and path.is_relative_to(entry.path)]:
            return max(rules, key=lambda rule: len(rule.path.parts))
    return None


def resolve(request: Request, entry: Directory | None, layers: Sequence[Layer]) -> tuple[Route, Layer]:
    """The current directory's route, and the settings that it brings."""
    if entry:
        workspace, origin = entry.layer.values["workspace"]
        if entry.tree:
            return Route("rule", f"everything under {entry.path} goes to {workspace} ({origin})"), entry.layer
        if workspace == isolated_name(entry.path):
            return Route("isolated", f"{entry.path} is isolated in {workspace} ({origin})"), entry.layer
        return Route("directory", f"{entry.path} goes to {workspace} ({origin})"), entry.layer
    directory = request.cwd.resolve()
    near = _stands_for(directory)
    for names, origin in (layer.values["keep_pooled"] for layer in layers if "keep_pooled" in layer.values):
        if pooled := [path for name in names if (path := paths.absolute(request, name, paths.home(request))) in near]:
            return Route("pooled", f"{pooled[0]} is kept in the default workspace ({origin})"), Layer()
    if (automatic := first(layers, "auto_isolate")) and automatic.value:
        root = project(directory)
        name, origin = isolated_name(root), f"automatic isolation ({automatic.origin})"
        return Route("isolated", f"{root} goes to {name} by {origin}"), Layer({"workspace": Given(name, origin)})
    return Route("uncovered", f"no rule covers {directory}, so it shares the default workspace"), Layer()


def _write(request: Request, directory: Path, entry: Json | None = None, *, pooled: bool = False) -> None:
    """Replace what our file says about a directory, however the path is spelled there."""
    with editing(request) as document:
        tables = document.get("directories", {})
        base = paths.config_file(request).parent
        names = [name for name in tables if paths.absolute(request, name, base) == directory]
        for name in names[1:] if entry else names:
            del tables[name]
        if entry:
            update(request, document, ("directories", names[0] if names else str(directory)), entry)
        for table in (document, document.get("hosts", {}).get("claude", {})):
            listed = table.get("keep_pooled", [])
            for name in [name for name in listed if paths.absolute(request, name, paths.home(request)) == directory]:
                listed.remove(name)
        if pooled:
            document.setdefault("keep_pooled", []).append(str(directory))


def route(
    request: Request,
    directory: Path,
    workspace: str,
    *,
    tree: bool,
    base_url: str | None = None,
    ai_peer: str | None = None,
) -> None:
    """Send a directory, or with `tree` all that is under it, to a workspace. What is not given stays as it was."""
    optional = {name: value for name, value in {"base_url": base_url, "ai_peer": ai_peer}.items() if value}
    _write(request, paths.absolute(request, directory), {"workspace": workspace, "tree": tree or None, **optional})


def isolate(request: Request, directory: Path) -> None:
    """Give the directory's project a workspace of its own."""
    root = project(paths.absolute(request, directory))
    route(request, root, isolated_name(root), tree=False)


def keep_pooled(request: Request, directory: Path) -> None:
    """Leave the directory's project in the default workspace, with no reminder. A rule above it still holds."""
    _write(request, project(paths.absolute(request, directory)), pooled=True)


def forget(request: Request, directory: Path) -> None:
    """Take back `route`, `isolate` or `keep_pooled`."""
    directory = paths.absolute(request, directory)
    own = own_file.read(request)
    listed = any(entry.path == directory for entry in own.directories)
    _write(request, directory if listed else project(directory))
