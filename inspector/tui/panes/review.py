"""The review queue. Nothing is changed without the user's word."""

import time
from collections.abc import Callable
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.content import Content

from inspector.journal.changes import Step
from inspector.model import REVIEWS, Card, Conclusion, Scope
from inspector.service import Service, review
from inspector.service.detect.findings import Finding
from inspector.text import count, one_line
from inspector.tui.desk import Desk
from inspector.tui.dialogs.editor import EditCard, EditConclusion, Merge
from inspector.tui.dialogs.form import Confirm
from inspector.tui.dialogs.join import Join
from inspector.tui.dialogs.removal import Delete, Purge
from inspector.tui.jobs import Job, Run
from inspector.tui.keys import bind
from inspector.tui.look import BLANK, DIM, GOOD, HOP, cell, lines, meter, plain, problem, row
from inspector.tui.pages.group import GroupPage
from inspector.tui.panes.base import Pane
from inspector.tui.widgets.rows import MarkedRows
from inspector.tui.widgets.text import Choice, Detail


class ReviewPane(Pane):
    NAME = "review"
    BINDINGS: ClassVar = bind(
        "previous_choice", "back", next_choice="kind", keep_best="keep best", edit="merge", delete="delete",
        dismiss="dismiss", purge="purge", move="join",
    )  # fmt: skip

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._kind = Choice[str](REVIEWS, REVIEWS[0])
        self.rows = MarkedRows[Finding](self._line, lambda finding: finding.key)
        self._detail = Detail()
        self._finding, self._fetching = Job(self), Job(self)
        self._stale = False  # the desk moved while this tab was hidden

    @property
    def entry(self) -> MarkedRows[Finding]:
        return self.rows

    @property
    def coming(self) -> bool:
        return self._fetching.running

    @property
    def opening(self) -> bool:
        return self._fetching.running

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        only_for_others = ("keep_best", "edit", "delete", "purge")
        return action not in (only_for_others if self._kind.value == "peers" else ("move",))

    def on_resize(self) -> None:
        self.share(self.rows, self._detail, 5)

    def compose(self) -> ComposeResult:
        yield from (self._kind, self.rows, self._detail)

    def on_mount(self) -> None:
        self.desk.changed.subscribe(self, self._changed, immediate=True)

    def on_show(self) -> None:
        if self._stale:
            self.moved()

    def clear(self, why: Content) -> None:
        self._finding.cancel()
        self._fetching.cancel()
        self.rows.unmark()
        self.rows.say(why)

    def load(self, scope: Scope) -> None:
        service, kind = self.desk.service, self._kind.value
        self.clear(plain(f"Looking for {kind}…", DIM))
        self._stale = not self.display
        if self._stale:
            return

        def work(run: Run) -> list[Finding]:
            found, due = list[Finding](), time.monotonic() + 0.2

            def progress(done: int, total: int) -> None:
                nonlocal due
                if run.cancelled.is_set() or time.monotonic() > due:
                    run.send(self._so_far, found.copy(), meter(done, total, 10))
                    due = time.monotonic() + 0.2

            for finding in review.review(service, kind, scope.observed, progress):
                found.append(finding)
            return review.ranked(service, found)

        def done(findings: list[Finding]) -> None:
            empty = f"Nothing under {kind} for {scope.observed}. " + self.desk.hint(
                "{next_choice} goes to the next kind."
            )
            self.rows.show(findings, empty, None if self.rows.cursor else 0)

        # The delay lets the user pass over a kind without starting its review.
        self._finding.start(work, done, lambda error: self.clear(problem(error)), delay=0.2)

    def on_choice_changed(self) -> None:
        self.refresh_bindings()
        self.moved()

    def on_rows_moved(self) -> None:
        rows, redacted = self.rows, self.desk.service.redacted
        if not self._finding.running:
            marked = f"{len(rows.marked):,} marked" if rows.marked else ""
            self.footnote(marked, count(len(rows.items), "finding") if rows.items else "")
        self.share(rows, self._detail, 5)
        if finding := rows.current:
            texts = [
                (plain("keep ", GOOD) if name == finding.keep else plain("   · ", DIM))
                + plain(one_line(redacted(text))[:300])
                for name, text in zip(finding.ids, finding.texts, strict=False)
            ]
            more = len(finding.ids) - len(texts)
            rest = [plain(f"     and {more:,} more", DIM)] if texts and more > 0 else []
            self._detail.show(lines([plain(redacted(finding.reason), HOP), *texts, *rest]))

    def on_rows_opened(self) -> None:
        if self._kind.value == "peers":
            self.action_move()
        else:
            self._with_rows(lambda rows, settle: self.app.push_screen(GroupPage(self.desk, rows)), one=True)

    def action_move(self) -> None:
        if finding := self.rows.current:
            Join(self.desk, finding.ids).ask(lambda: self._settle([finding]))

    def action_next_choice(self) -> None:
        self._kind.step(1)

    def action_previous_choice(self) -> None:
        self._kind.step(-1)

    def action_back(self) -> None:
        if self._fetching.running:
            self._fetching.cancel()
        elif self.rows.marked:
            self.rows.unmark()
        else:
            self.screen.minimize()

    def action_keep_best(self) -> None:
        service = self.desk.service
        findings = [each for each in self.rows.chosen if each.keep]
        if not findings:
            self.desk.say(self.desk.hint("There is no best one to keep here. {delete} deletes; {dismiss} dismisses."))
            return
        going = [
            text for each in findings[:5] for one, text in zip(each.ids, each.texts, strict=False) if one != each.keep
        ]
        total = count(sum(len(each.ids) - 1 for each in findings), "conclusion")
        Confirm(
            self.desk,
            f"Keep the best, and delete {total}?",
            lines(plain(f"− {one_line(service.redacted(text))[:200]}") for text in going[:5]),
            "Delete",
            lambda progress: f"Deleted {count(review.keep_best(service, findings, progress).done, 'conclusion')}.",
        ).open(lambda: self._settle(findings))

    def action_edit(self) -> None:
        finding, service = self.rows.current, self.desk.service
        if finding and finding.ids[0].startswith("card:"):
            scope = Scope(*finding.ids[0].removeprefix("card:").split("/", 1))

            def edit_card(card: Card) -> None:
                EditCard(self.desk, card).open(lambda: self._settle([finding]))

            self._fetching.start(lambda _: service.card(scope), edit_card, self.desk.complain)
            return

        def edit(rows: list[Conclusion], settle: Callable[[], None]) -> None:
            rows.sort(key=lambda each: not finding or each.id != finding.keep)
            (Merge(self.desk, rows) if len(rows) > 1 else EditConclusion(self.desk, rows[0])).open(settle)

        self._with_rows(edit, one=True)

    def action_delete(self) -> None:
        self._with_rows(lambda rows, settle: Delete(self.desk, rows, self.desk.service.redacted).open(settle))

    def action_purge(self) -> None:
        self._with_rows(lambda rows, settle: Purge(self.desk, rows).open(settle))

    def action_dismiss(self) -> None:
        service, findings = self.desk.service, self.rows.chosen

        def done(_: None) -> None:
            self._settle(findings)
            self.desk.say(f"Dismissed {count(len(findings), 'finding')} for good.")

        if findings:
            Job(self).start(lambda _: review.dismiss(service, findings), done, self.desk.complain)

    def _with_rows(self, then: Callable[[list[Conclusion], Callable[[], None]], object], one: bool = False) -> None:
        """Go on with the conclusions of the chosen findings, as they are now."""
        service: Service = self.desk.service
        findings = list(self.rows.items[self.rows.cursor : self.rows.cursor + 1]) if one else self.rows.chosen
        ids = list(dict.fromkeys(name for finding in findings for name in finding.ids))

        def done(rows: list[Conclusion]) -> None:
            if not rows:
                self.desk.say("This finding names no stored conclusion. Its reason says what to do.", "warning")
            elif self.has_focus_within and self.screen.is_active:
                then(rows, lambda: self._settle(findings))

        if findings:
            self._fetching.start(lambda _: review.conclusions_of(service, ids), done, self.desk.complain)

    def _changed(self, steps: list[Step[Any]]) -> None:
        if any(step.restores for step in steps):  # an undo brings findings back
            self.moved()

    def _settle(self, findings: list[Finding]) -> None:
        keys = {finding.key for finding in findings}
        self.rows.unmark()
        left = [finding for finding in self.rows.items if finding.key not in keys]
        self.rows.show(left, self.desk.hint("All done here. {next_choice} goes to the next kind."))

    def _so_far(self, findings: list[Finding], progress: str) -> None:
        self.footnote(progress)
        if findings:
            self.rows.show(findings)

    def _line(self, finding: Finding, width: int) -> Content:
        told = self.desk.told
        times = sum(told[name].times for name in told.keys() & finding.ids) if told else 0
        after = plain(f"×{times}", HOP) if times else BLANK
        text = self.desk.service.redacted(finding.texts[0] if finding.texts else ", ".join(finding.ids))
        size = cell(f"{len(finding.ids):,}", 6, DIM, right=True) + " "
        return row(size, cell(text, width - 9 - after.cell_length), after)
