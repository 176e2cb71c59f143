"""All of `doctor`'s checks: memory's own, then those of the agent that is followed."""

from collections.abc import Iterator

from inspector.config.load import load
from inspector.config.settings import Request
from inspector.diagnose.checks import Check, check_memory
from inspector.errors import InspectorError
lazy from inspector.hosts.claude.checks import checks as check_claude
lazy from inspector.hosts.hermes.checks import checks as check_hermes


def doctor(request: Request) -> Iterator[Check]:
    try:
        config = load(request)
        yield from check_memory(config)
        if config.host:
            yield from (check_hermes if config.host == "hermes" else check_claude)(config)
    except InspectorError as error:
        yield Check("settings", "fail", str(error), "Correct that file, and run `doctor` again.")
