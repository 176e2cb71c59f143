"""`memory.provider` in Hermes's config.yaml. One span of the text changes, and every other byte stays."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode

from inspector.errors import Invalid
from inspector.model import Json


class Edit(NamedTuple):
    """The text that stood in the span, and the text that stands there now."""

    was: str
    now: str


class HermesConfig:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.text = path.read_text(newline="") if path.exists() else ""
            self.data = _load(self.text)
        except YAMLError, ValueError, TypeError:  # the parser's message would quote the file, keys and all
            raise Invalid(f"{path} is not a valid YAML table in UTF-8. Mend it, then try again.") from None

    @property
    def memory(self) -> Json:
        return dict(self.data["memory"])

    @property
    def provider(self) -> str:
        return str(self.memory.get("provider") or "")

    def selecting(self, provider: str) -> tuple[str, Edit]:
        start, end, now = self._span(provider)
        text = self.text[:start] + now + self.text[end:]
        if not self._says(text, provider):
            raise Invalid(f"Can't change {self.path} safely. Set memory.provider to {provider!r} there by hand.")
        return text, Edit(self.text[start:end], now)

    def restoring(self, provider: str, edit: Edit) -> str:
        """The edit taken back; or, if the file has been rewritten since, just the old value."""
        at = -1
        while edit.now and (at := self.text.find(edit.now, at + 1)) >= 0:
            if self._says(text := self.text[:at] + edit.was + self.text[at + len(edit.now) :], provider):
                return text
        return self.selecting(provider)[0]

    def _says(self, text: str, provider: str) -> bool:
        """Whether a text names this provider, and means the same as ours in all else."""
        with suppress(YAMLError, ValueError, TypeError):
            data = _load(text)
            memory = data["memory"] | {"provider": data["memory"].get("provider") or ""}
            return bool(data | {"memory": memory} == self.data | {"memory": self.memory | {"provider": provider}})
        return False

    def _span(self, provider: str) -> tuple[int, int, str]:
        text, quoted = self.text, json.dumps(provider)
        name, newline = provider or quoted, "\r\n" if "\r\n" in text else "\n"
        root = _parser().compose(text)
        key, memory = _entry(root, "memory")
        if key is None and getattr(root, "flow_style", False):
            return _into_flow(root, f'"memory": {{"provider": {quoted}}}')
        if key is None:
            lead = newline if text.lstrip("\ufeff") and not text.endswith("\n") else ""
            return len(text), len(text), f"{lead}memory:{newline}  provider: {name}{newline}"
        inner, value = _entry(memory, "provider")
        if inner is not None and value.value == "" and not value.style:
            colon = text.index(":", inner.end_mark.index) + 1
            return colon, colon, f" {name}"
        if inner is not None:
            return value.start_mark.index, value.end_mark.index, quoted if memory.flow_style else name
        if getattr(memory, "flow_style", False):
            return _into_flow(memory, f'"provider": {quoted}')
        if not isinstance(memory, MappingNode) and memory.value:  # `null` or `~`
            return memory.start_mark.index, memory.end_mark.index, f'{{"provider": {quoted}}}'
        indent = memory.value[0][0].start_mark.column if memory.value else key.start_mark.column + 2
        end = (text + newline).index(newline, key.end_mark.index)
        return end, end, f"{newline}{' ' * indent}provider: {name}"


def _parser() -> YAML:
    parser = YAML(typ="safe", pure=True)
    parser.allow_duplicate_keys = True
    return parser


def _load(text: str) -> Json:
    data = {**(_parser().load(text) or {})}
    return data | {"memory": {**(data.get("memory") or {})}}


def _entry(node: Any, name: str) -> tuple[Any, Any]:
    pairs = node.value if isinstance(node, MappingNode) else []
    return next(((key, value) for key, value in reversed(pairs) if key.value == name), (None, None))


def _into_flow(node: Any, entry: str) -> tuple[int, int, str]:
    at = node.start_mark.index + 1
    return at, at, f"{entry}, " if node.value else entry
