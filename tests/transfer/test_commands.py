import json

import pytest
from click.testing import CliRunner

from inspector.cli.root import root
from tests.transfer.samples import SMALL, START, card, conclusion, message


@pytest.fixture
def run(service):
    where = ["--url" if service.derives else "--store", service.place.server]
    return lambda *words: CliRunner().invoke(root, [*where, *map(str, words)], catch_exceptions=False)


def test_a_workspace_goes_in_comes_out_and_is_compared(run, write, tmp_path):
    out = tmp_path / "out.jsonl"
    assert "2 messages, 2 conclusions, 1 card into demo" in run("import", path := write(*SMALL)).stdout
    assert "Nothing to import" in run("import", path).stdout
    assert json.loads(run("export", out, "--json").stdout)["conclusions"] == 2
    assert json.loads(run("-w", "copy", "import", out, "--json").stdout)["workspace"] == "copy"
    assert run("diff", out).stdout == "Nothing was learned or lost.\n"
    run("import", write(*START, conclusion("Ada \x1b[2Jstayed")))
    assert run("diff", out).stdout.splitlines() == [
        "Conclusions: 1 added, 0 removed",
        r"+ [ada as seen by ada] Ada \x1b[2Jstayed",
    ]
    assert json.loads(run("diff", out, "--json").stdout)["added"]["conclusions"][0]["content"] == "Ada \x1b[2Jstayed"


def test_a_card_is_not_replaced_without_the_users_word(run, service, write):
    run("import", write(*SMALL))
    refused = run("import", path := write(*START, message("more"), card("Name: Eve")))
    assert refused.exit_code == 1
    assert "- Name: Ada\n+ Name: Eve" in refused.stderr
    assert service.backend.count_messages("s1") == 2
    assert "1 message, 1 card" in run("import", path, "--yes").stdout


def test_failures_take_one_line(run, write, tmp_path):
    missing = tmp_path / "none.jsonl"
    for words in (["import", missing], ["diff", missing], ["--read-only", "import", write(*SMALL)]):
        result = run(*words)
        assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert not (tmp_path / "memory.db").exists()
