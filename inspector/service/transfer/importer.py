"""An export into a workspace: once, however often it is run."""

import time
from contextlib import nullcontext
from dataclasses import replace
from itertools import batched
from pathlib import Path

from inspector.config.settings import Config
from inspector.errors import InspectorError
from inspector.journal.changes import Step
from inspector.model import Progress, no_progress
from inspector.service.core import Service
from inspector.service.edits import check_unchanged
from inspector.service.steps import alone, carry_out
from inspector.service.transfer.planner import Plan, plan, totals
from inspector.service.transfer.reader import workspace_of
from inspector.service.transfer.records import Counts
from inspector.service.transfer.server import patiently
from inspector.service.transfer.upload import Upload, seconds_in_doubt

__all__ = ["Plan", "apply", "import_file", "open_offline", "plan"]

WINDOW = 2000  # records in memory at a time
POLL = 2.0


def apply(service: Service, planned: Plan, progress: Progress = no_progress, replace_cards: bool = False) -> Counts:
    """Returns what was added. Its `cards` include those replaced."""
    service.check_writable()
    replacements = planned.replacements if replace_cards else []
    # A server has no transaction to keep two imports from adding the same rows.
    our_turn = service.journal.changes.turn(service.place, "import") if service.derives else nullcontext()
    with our_turn, alone(service) if replacements else nullcontext(), service.backend.atomic():
        planned = _current(service, planned, progress)
        for old, _ in replacements:
            check_unchanged(service, old)
        try:
            _add(service, planned, progress)
            for old, new in replacements:
                # As `edits.set_card` does, but without an editor's limits: the card is kept just as it was exported.
                check_unchanged(service, old)
                carry_out(service, "card", [Step(old, new)])
        except InspectorError as error:
            again = "Run the import again to finish it: nothing will be added twice."
            error.args = (f"{error} {again if service.derives else 'Nothing was imported.'}",)
            raise
    return planned.adds._replace(cards=len(planned.cards) + len(replacements))


def import_file(service: Service, path: Path) -> Counts:
    """For callers that ask nothing. A card that differs stays as it is."""
    service.check_writable()
    return apply(service, plan(service, path))


def open_offline(config: Config, path: Path, folder: Path) -> Config:
    """The settings of a read-only store in `folder` that holds the export, with a journal of its own."""
    store, workspace = folder / f"{path.stem}.db", workspace_of(path)
    settings = replace(config.settings, base_url=None, api_key=None, store=str(store), workspace=workspace)
    request = replace(config.request, store=store, url=None, workspace=workspace, read_only=False)
    origins = {**config.origins, "store": str(path), "workspace": str(path)}
    offline = replace(config, request=request, settings=settings, origins=origins, journal=folder / "offline.journal")
    import_file(Service(offline), path)
    return replace(offline, request=replace(request, read_only=True), offline=True)


def _current(service: Service, planned: Plan, progress: Progress) -> Plan:
    """Another import may have run since the plan was made, and an earlier one's last request may yet land."""
    while True:
        wait = seconds_in_doubt(service, planned)
        if totals(service, planned.in_file) != planned.totals:
            planned = plan(service, planned.export.path, progress)
        if not wait or not (wait := seconds_in_doubt(service, planned)):
            return planned
        progress(0, len(planned.lines))
        time.sleep(min(wait, POLL))


def _add(service: Service, planned: Plan, progress: Progress) -> None:
    upload = Upload(service, planned, progress)
    patiently(service.backend.create)(planned.peers, planned.sessions)
    for window in batched(planned.export.at(planned.lines), WINDOW, strict=False):
        upload.send(window)
    for card in planned.cards:
        patiently(check_unchanged)(service, card._replace(lines=()))
        patiently(service.backend.set_card)(card.scope, card.lines)
    service.journal.removed.forgive(service.place, planned.cards)
