import os
import re
from pathlib import Path

import click

from inspector.cli.root import root
from inspector.diagnose.why import Cause
from inspector.model import REVIEWS, Kind, Omission, Outcome

ROOT = Path(__file__).parents[2]
MARK = "<!-- Generated from inspector/cli -->\n"


def reference(group, context):
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        inner = click.Context(command, context, name)
        if isinstance(command, click.Group):
            yield from reference(command, inner)
            continue
        arguments = [piece for piece in command.collect_usage_pieces(inner) if piece != "[OPTIONS]"]
        yield f"\n### `{' '.join([inner.command_path.strip(), *arguments])}`\n\n{' '.join(command.help.split())}\n"
        options = [each for each in command.params if isinstance(each, click.Option) and each.name != "json"]
        if records := [record for each in options if (record := each.get_help_record(inner))]:
            yield "\n" + "".join(f"- `{flag}`: {words}\n" for flag, words in records)


def test_the_docs_have_every_command():
    """UPDATE_DOCS=1 writes them."""
    page, expected = ROOT / "docs" / "commands.md", "".join(reference(root, click.Context(root, info_name="")))
    head, _, written = page.read_text().partition(MARK)
    if os.environ.get("UPDATE_DOCS"):
        page.write_text(head + MARK + (written := expected))
    assert written == expected


def test_the_docs_explain_every_outcome_cause_and_kind():
    for page, names in {"timeline": [*Outcome, *Omission, *Kind], "fixing": Cause, "review": REVIEWS}.items():
        text = (ROOT / "docs" / f"{page}.md").read_text()
        assert [name for name in names if f"`{name}`" not in text] == []


def test_every_link_in_the_docs_leads_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], anchor
