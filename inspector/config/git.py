"""The repository around a directory, read from git's files, since starting git would slow every hook."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple


class Repository(NamedTuple):
    root: Path
    main: Path  # differs from `root` in a linked worktree
    branch: str  # "HEAD" when detached, as git says


def _line(path: Path) -> str:
    try:
        return path.read_text(errors="surrogateescape").strip()
    except OSError:
        return ""


def repositories(directory: Path) -> Iterator[Repository]:
    """Each repository that holds the directory, the innermost first."""
    for root in (directory, *directory.parents):
        git = (root / (_line(root / ".git").removeprefix("gitdir: ") or ".git")).resolve()
        if head := _line(git / "HEAD"):
            main = root
            if common := _line(git / "commondir"):
                shared = (git / common).resolve()
                main = shared.parent if shared.name.startswith(".") else shared  # a bare one is its own folder
            yield Repository(root, main, head.partition("ref: refs/heads/")[2] or "HEAD")


def repository(directory: Path) -> Repository | None:
    return next(repositories(directory), None)
