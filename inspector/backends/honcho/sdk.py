"""The SDK's low-level client, loaded without what we never use. Every hook and command pays for this import.

Unlike `honcho.Honcho`, that client reads no key from the environment and creates no workspace of its own accord.
"""

# mypy: disable-error-code="import-untyped"

import sys
from importlib.util import find_spec, module_from_spec
from typing import Any


def _defer(package: str) -> None:
    """Let a package's modules be imported now, and run its `__init__` when one of its names is first asked for.

    Lazy imports can't do this: the SDK's `__init__` uses what it imports, and so loads all its pydantic models.
    """
    if package in sys.modules or not (spec := find_spec(package)) or not (loader := spec.loader):
        return
    module = module_from_spec(spec)

    def load(name: str) -> Any:
        vars(module).pop("__getattr__", None)
        loader.exec_module(module)
        return getattr(module, name)

    vars(module)["__getattr__"] = load
    sys.modules[package] = module
    parent, _, child = package.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, module)


_defer("honcho")
_defer("honcho.http")  # its asynchronous client loads asyncio
# httpx does without its command line, which loads click and rich, if that can't be imported.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]

import honcho.http.routes as routes  # noqa: E402
import httpx  # noqa: E402
from honcho.http.client import HonchoHTTPClient  # noqa: E402
from honcho.http.exceptions import HonchoError  # noqa: E402

__all__ = ["HonchoError", "HonchoHTTPClient", "httpx", "routes"]
