"""What the hosts' settings say about a conversation. The records name no session, peer or workspace."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from os import devnull
from pathlib import Path
from typing import NamedTuple

from inspector.config import hermes, own_file, paths
from inspector.config.identity import identify
from inspector.config.load import load
from inspector.config.settings import Config, Host, Request
from inspector.diagnose.stock.watch import stamp_of
from inspector.errors import InspectorError

_BAD_SETUP = (InspectorError, OSError, ValueError)
_PROVIDER = r"""(?m)^memory: *\n(?:[ \t#].*\n|\n)*?[ \t]+provider: *["']?([\w-]+)"""


class Setting(NamedTuple):
    """Of one conversation. `workspace` is sure only for turns after `since`, when its file was last saved."""

    session: str
    observer: str | None = None
    observed: str | None = None
    workspace: str | None = None
    since: float = 0
    patterns: tuple[str, ...] = ()


class Setups:
    """Each file is read once, so make a new one to see changes. A broken file counts as a missing one."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._configs: dict[Request, Config | None] = {}

    def setting(
        self, host: Host, conversation: str, cwd: str = "", home: Path | None = None, **hints: str | None
    ) -> Setting:
        """`hints` are those of `identify`."""
        with suppress(*_BAD_SETUP):
            # A stock plugin knows nothing of our flags and our file.
            request = Request(
                host=host, config=Path(devnull), cwd=Path(cwd or "/"), hermes_home=home, env=self._request.env
            )
            if request not in self._configs:
                self._configs[request] = None
                self._configs[request] = load(request)
            if config := self._configs[request]:
                who = identify(config, conversation, **hints)
                session = who.session if cwd or hints.get("gateway_session_key") else conversation
                patterns = (*self._own_patterns, *config.settings.redact_patterns)
                if not config.settings.base_url:
                    return Setting(session, patterns=patterns)
                folders = [home, paths.hermes_root(request)] if home else []
                stamps = map(stamp_of, [paths.shared_file(request), *(folder / "honcho.json" for folder in folders)])
                since = max((stamp[0] / 1e9 for stamp in stamps if stamp), default=float("inf"))
                return Setting(session, *who.scope, config.settings.workspace, since, patterns)
        return Setting(conversation, patterns=self._own_patterns)

    @cached_property
    def _own_patterns(self) -> tuple[str, ...]:
        with suppress(*_BAD_SETUP):
            own = own_file.read(self._request)
            layers = [own.top, *own.hosts.values(), *(entry.layer for entry in own.directories)]
            found = filter(None, (layer.values.get("redact_patterns") for layer in layers))
            return tuple(pattern for given in found for pattern in given.value)
        return ()

    @cached_property
    def claude_has_honcho(self) -> bool:
        request = self._request
        if paths.shared_file(request).exists() or request.env.get("HONCHO_API_KEY"):
            return True
        return "honcho" in _text(paths.claude_home(request) / "settings.json")

    def hermes_has_honcho(self, home: Path) -> bool | None:
        """False if another memory provider is chosen, None if none is."""
        if chosen := re.search(_PROVIDER, _text(home / "config.yaml")):
            return chosen[1].startswith("honcho")
        with suppress(*_BAD_SETUP):
            return hermes.is_set_up(replace(self._request, hermes_home=home, profile=None)) or None
        return None


def _text(path: Path) -> str:
    with suppress(InspectorError):
        return paths.read(path, "replace") or ""
    return ""
