"""Where our files and the hosts' files are. Nothing here creates one."""

from collections.abc import Callable
from pathlib import Path

lazy import platformdirs

from inspector.errors import Invalid
lazy from inspector.config.settings import Request

APP = "honcho-inspector"


def home(request: Request) -> Path:
    return Path(request.env.get("HOME") or Path.home())


def absolute(request: Request, path: str | Path, base: Path | None = None) -> Path:
    """With `~` and links resolved. A relative path starts at `base`, or where we were started."""
    parts = Path(path).parts
    return (home(request).joinpath(*parts[1:]) if parts[:1] == ("~",) else (base or request.cwd) / path).resolve()


def read(path: Path, errors: str = "strict") -> str | None:
    """A settings file's text, or None if there is no such file."""
    try:
        return path.read_text("utf-8-sig", errors)
    except FileNotFoundError, NotADirectoryError:
        return None
    except UnicodeError:
        raise Invalid(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise Invalid(f"Can't read {path}: {error.strerror}. Check that it is a file that you may read.") from None


def _named(request: Request, variable: str) -> Path | None:
    return absolute(request, value) if (value := request.env.get(variable, "").strip()) else None


def _folder(request: Request, xdg: str, usual: Callable[[], Path]) -> Path:
    if moved := _named(request, "HONCHO_INSPECTOR_HOME"):
        return moved
    if base := _named(request, xdg):
        return base / APP
    folder = usual()  # platformdirs knows only this process's home
    return home(request) / folder.relative_to(Path.home()) if folder.is_relative_to(Path.home()) else folder


def config_file(request: Request) -> Path:
    if request.config:
        return absolute(request, request.config)
    return _folder(request, "XDG_CONFIG_HOME", lambda: platformdirs.user_config_path(APP, False)) / "config.toml"


def data_folder(request: Request) -> Path:
    return _folder(request, "XDG_DATA_HOME", lambda: platformdirs.user_data_path(APP, False))


def default_store(request: Request) -> Path:
    return data_folder(request) / "memory.db"


def journal_file(request: Request) -> Path:
    """One for all hosts and profiles."""
    return data_folder(request) / "journal.db"


def shared_file(request: Request) -> Path:
    """The file that Honcho's own plugins and command line share."""
    return (_named(request, "HONCHO_CONFIG_DIR") or home(request) / ".honcho") / "config.json"


def claude_home(request: Request) -> Path:
    return _named(request, "CLAUDE_CONFIG_DIR") or home(request) / ".claude"


def _given_hermes_home(request: Request) -> Path:
    # Links stay, since the name of a profile's folder is the name of the profile.
    given = str(request.hermes_home or request.env.get("HERMES_HOME", "").strip() or "~/.hermes")
    return absolute(request, Path(given).parent) / Path(given).name


def hermes_root(request: Request) -> Path:
    """The home of Hermes's default profile."""
    given = _given_hermes_home(request)
    return given.parent.parent if given.parent.name == "profiles" else given


def hermes_profile(request: Request) -> str | None:
    """None for the default profile. Outside Hermes, `hermes profile use` counts too."""
    given = _given_hermes_home(request)
    name = request.profile or (given.name if given.parent.name == "profiles" else "")
    if not name and not request.hermes_home:
        name = (read(given / "active_profile", "replace") or "").strip()
    return None if name in {"", "default", "custom"} else name


def hermes_home(request: Request) -> Path:
    if request.hermes_home:
        return _given_hermes_home(request)
    profile = hermes_profile(request)
    return hermes_root(request) / "profiles" / profile if profile else hermes_root(request)
