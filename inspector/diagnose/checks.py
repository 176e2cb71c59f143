"""One finding of `doctor`."""

from typing import Literal, NamedTuple


class Check(NamedTuple):
    name: str
    verdict: Literal["ok", "warn", "fail"]
    detail: str
    fix: str = ""  # whenever the verdict is not ok
