import json
import re
import subprocess
import sys
import threading
import tomllib
from dataclasses import asdict
from pathlib import Path

import pytest

from inspector.config import own_file, paths
from inspector.config.checks import NAMES
from inspector.config.describe import describe
from inspector.config.load import load
from inspector.config.settings import Request, Settings
from inspector.errors import Invalid

EXAMPLE = (Path(__file__).parents[2] / "config.example.toml").read_text()
# A JSON key, its TOML name, and two values that differ.
KEYS = [
    ("enabled", "enabled", False, True),
    ("timeout", "timeout", 7, 9),
    ("requestTimeout", "timeout", 7, 9),
    ("workspace", "workspace", "a", "b"),
    ("aiPeer", "ai_peer", "a", "b"),
    ("peerName", "peer_name", "a", "b"),
    ("pinUserPeer", "pin_user_peer", False, True),
    ("pinPeerName", "pin_user_peer", False, True),
    ("userPeerAliases", "user_peer_aliases", {}, {"1": "a"}),
    ("runtimePeerPrefix", "runtime_peer_prefix", "", "tg_"),
    ("recallMode", "recall_mode", "tools", "context"),
    ("initOnSessionStart", "init_on_session_start", False, True),
    ("observationMode", "observation_mode", "unified", "directional"),
    ("memoryMode", "memory_mode", "local", "honcho"),
    ("saveMessages", "save_messages", True, False),
    ("writeFrequency", "write_frequency", 3, "session"),
    ("sessionStrategy", "session_strategy", "global", "per-repo"),
    ("sessionPeerPrefix", "session_peer_prefix", False, True),
    ("contextTokens", "context_tokens", 100, 200),
    ("injectionFrequency", "injection_frequency", "every-turn", "first-turn"),
    ("contextCadence", "context_cadence", 2, 3),
    ("dialecticCadence", "dialectic_cadence", 2, 3),
    ("dialecticDepth", "dialectic_depth", 2, 3),
    ("dialecticReasoningLevel", "dialectic_reasoning_level", "max", "medium"),
    ("reasoningLevelCap", "reasoning_level_cap", "max", "medium"),
    ("dialecticDynamic", "dialectic_dynamic", True, False),
    ("reasoningHeuristic", "reasoning_heuristic", True, False),
    ("dialecticMaxChars", "dialectic_max_chars", 100, 200),
    ("dialecticMaxInputChars", "dialectic_max_input_chars", 100, 200),
    ("messageMaxChars", "message_max_chars", 100, 200),
    ("queryRewrite", "query_rewrite", False, True),
    ("firstTurnBaseWait", "first_turn_base_wait", 0, 1.5),
    ("firstTurnDialecticWait", "first_turn_dialectic_wait", 0, 1.5),
]


@pytest.mark.parametrize(("key", "name", "near", "far"), KEYS)
def test_rule_05_host_block_before_root(machine, key, name, near, far):
    path = machine.hermes(**{key: far})
    assert getattr(machine.settings(), name) == far
    machine.hermes({key: near}, **{key: far})
    config = machine.load()
    assert (getattr(config.settings, name), config.origins[name]) == (near, f"{path} hosts.hermes.{key}")
    machine.hermes({key: far})
    machine.toml(f"[hosts.hermes]\n{name} = {json.dumps(near)}")
    assert getattr(machine.settings(), name) == near


def test_each_layer_beats_the_one_below(machine):
    machine.toml("timeout = 1")
    assert machine.settings(host="hermes").timeout == 1
    machine.write(".hermes/config.yaml", "honcho:\n  request_timeout: 2\n")
    assert machine.settings(host="hermes").timeout == 2
    request = machine.request(host="hermes", env={"HONCHO_TIMEOUT": "3"})
    assert load(request).settings.timeout == 3
    machine.write(".hermes/.env", "OTHER=1\nexport HONCHO_TIMEOUT='4' # slow\n")
    assert load(request).settings.timeout == 4
    machine.hermes(timeout=5)
    assert load(request).settings.timeout == 5
    machine.toml("timeout = 1\n[hosts.hermes]\ntimeout = 6")
    assert load(request).settings.timeout == 6
    assert load(request, {"timeout": "7"}).settings.timeout == 7


def test_nothing_set_up_means_a_local_store_and_no_file_made(machine, home):
    config = load(Request(cwd=home))
    assert (config.host, config.origins) == (None, {})
    assert config.settings == Settings(store=str(home / "inspector" / "memory.db"))
    assert list(home.iterdir()) == []


def test_folders_come_from_the_requests_own_environment(tmp_path):
    request = Request(env={"HOME": str(tmp_path / "other"), "XDG_CONFIG_HOME": str(tmp_path / "xdg")})
    assert paths.journal_file(request).is_relative_to(tmp_path / "other")
    assert paths.config_file(request) == tmp_path / "xdg" / "honcho-inspector" / "config.toml"


def test_which_host_is_followed(machine):
    machine.shared({"workspace": "code"})
    assert machine.load().host == "claude"
    machine.hermes({"peerName": "mira"})
    assert (machine.load().host, machine.settings().workspace) == ("hermes", "hermes")
    machine.toml('[directories."~/shop"]\nworkspace = "shop"')
    assert (machine.load().host, machine.load(cwd="notes").host) == ("claude", "hermes")
    machine.toml('base_url = "http://localhost:1"\n[directories."~/shop"]\nworkspace = "shop"')
    assert (machine.load().host, machine.settings().peer_name) == (None, None)
    assert machine.settings(host="hermes").peer_name == "mira"


@pytest.mark.parametrize(
    ("name", "content", "host"),
    [
        (".hermes/plugins/honcho-inspector/__init__.py", "", "hermes"),
        (".hermes/config.yaml", "memory:\n  provider: honcho\n", "hermes"),
        (".hermes/config.yaml", "honcho: {}\n", None),
        (".honcho/config.json", {"hosts": {"hermes": {"peerName": "mira"}}}, "hermes"),
        (".claude/settings.json", {"statusLine": {"command": "honcho-inspector statusline"}}, "claude"),
        (".claude/settings.json", {}, None),
        ("inspector/config.toml", "[hosts.claude]", "claude"),
    ],
)
def test_what_counts_as_set_up(machine, name, content, host):
    machine.write(name, content)
    assert machine.load().host == host


def test_rule_16_claude_code_has_its_own_defaults_and_they_have_no_origin(machine):
    config = machine.load(host="claude")
    settings = config.settings
    assert (settings.workspace, settings.peer_name, settings.ai_peer) == ("claude_code", "ada", "claude")
    assert (settings.dialectic_cadence, settings.session_peer_prefix, config.origins) == (0, True, {})
    assert machine.settings(host="hermes").dialectic_cadence == 1
    machine.shared({"dialecticCadence": 2})
    assert machine.settings().dialectic_cadence == 2


def test_claude_codes_own_rules(machine):
    hosts = {"claude-code": {"workspace": "block", "reasoningLevel": "high", "captureToolObservations": True}}
    machine.shared(workspace="root", hosts=hosts, observationMode="hybrid", statusline="on")
    settings = machine.settings()
    assert (settings.workspace, settings.dialectic_reasoning_level, settings.save_tool_use) == ("block", "high", True)
    assert machine.load().warnings == ()
    machine.shared(workspace="root", hosts=hosts, globalOverride=True)
    assert machine.settings().workspace == "root"
    assert machine.settings(env={"HONCHO_WORKSPACE": "variable"}).workspace == "variable"


def test_rule_07_profiles_keep_apart(machine, home):
    machine.hermes(hosts={"hermes": {"workspace": "main"}, "hermes.work": {"workspace": "job"}}, defaultHost="hermes")
    machine.toml('workspace = "top"\n[hosts.hermes]\nworkspace = "mine"\ncontext_tokens = 5')
    profiles = {name: machine.load(hermes_home=home / ".hermes/profiles" / name) for name in ("work", "my.garden")}
    assert [config.settings.workspace for config in profiles.values()] == ["job", "hermes_my_garden"]
    assert profiles["work"].settings.context_tokens == 5
    assert profiles["work"].journal == machine.load(host="claude").journal
    assert machine.settings(profile="default").workspace == "mine"


def test_the_active_profile_and_its_own_file_are_used_unmerged(machine, home):
    machine.hermes(peerName="root")
    machine.write(".hermes/profiles/work/honcho.json", {"workspace": "job"})
    machine.write(".hermes/active_profile", "work\n")
    assert paths.hermes_home(machine.request()) == home / ".hermes/profiles/work"
    assert (machine.settings().workspace, machine.settings().peer_name) == ("job", None)
    assert machine.settings(hermes_home=home / ".hermes").peer_name == "root"


def test_the_block_can_be_chosen(machine):
    machine.hermes(defaultHost="a", hosts={name: {"peerName": name} for name in "abc"})
    assert machine.settings().peer_name == "a"
    machine.toml('default_host = "b"')
    assert machine.settings().peer_name == "b"
    assert machine.settings(env={"HERMES_HONCHO_HOST": "c"}).workspace == "c"
    assert re.fullmatch(r"[\w-]+", machine.settings(env={"HERMES_HONCHO_HOST": "hermes.garden"}).workspace)


@pytest.mark.parametrize(
    ("block", "name", "value"),
    [
        ({"recallMode": "auto"}, "recall_mode", "hybrid"),
        ({"recallMode": "nonsense"}, "recall_mode", "hybrid"),
        ({"recallMode": " Context"}, "recall_mode", "context"),
        ({"recallMode": ""}, "recall_mode", "tools"),
        ({"observationMode": "cross"}, "observation_mode", "directional"),
        ({"observationMode": "nonsense"}, "observation_mode", "directional"),
        ({"sessions": {}}, "sessions", {"/a": "a"}),
        ({"dialecticDepth": 9}, "dialectic_depth", 3),
        ({"dialecticDepth": "many"}, "dialectic_depth", 2),
        ({"dialecticDepthLevels": ["max", "x"]}, "dialectic_depth_levels", ("max", "low")),
        ({"firstTurnBaseWait": -1}, "first_turn_base_wait", 0),
        ({"timeout": 0}, "timeout", 30),
        ({"contextTokens": 0}, "context_tokens", 800),
        ({"writeFrequency": "5"}, "write_frequency", 5),
        ({"pinPeerName": True, "pinUserPeer": False}, "pin_user_peer", False),
        ({"userPeerAliases": {" 1 ": 7, "2": None}}, "user_peer_aliases", {"1": "7"}),
        ({"sessionStrategy": "git-branch"}, "session_strategy", "global"),
        ({"theme": "theirs"}, "theme", "inspector-dark"),
    ],
)
def test_a_hosts_file_is_read_as_forgivingly_as_the_host_reads_it(machine, block, name, value):
    machine.hermes(block, recallMode="tools", dialecticDepth=2, sessions={"/a": "a"})
    assert getattr(machine.settings(), name) == value


def test_a_value_that_is_passed_over_is_reported(machine):
    machine.hermes({"dialecticDepth": "many"})
    assert "hosts.hermes.dialecticDepth is passed over" in machine.load().warnings[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("api_key = s3cret", "not valid TOML.*line 1"),
        ('apiKey = "s3cret"', "'apiKey'. Did you mean api_key"),
        ("[hosts.claude]\ncontext_token = 1", r"\[hosts.claude\].*Did you mean context_tokens"),
        ("[hosts.claude_code]", "Did you mean claude"),
        ("[host.claude]", "Did you mean hosts"),
        ("hosts = 1", "only tables"),
        ('recall_mode = "s3cret"', "recall_mode: it should be 'hybrid', 'context' or 'tools'"),
        ("dialectic_depth = 4", "dialectic_depth.*less than or equal to 3"),
        ("timeout = true", "timeout.*not a switch"),
        ("timeout = nan", "timeout.*finite"),
        ('api_key = ["s3cret"]', "api_key.*string"),
        ('api_key = "s3cret\\nmore"', "api_key.*key alone"),
        ('base_url = "ada:s3cret@localhost:8000"', "base_url.*such as http"),
        ('base_url = "http://localhost:1"\nstore = "a.db"', "Keep one"),
        ('workspace = "a.b"', "workspace.*letters"),
        ('redact_patterns = ["ok", "s3cret("]', "pattern 2"),
        ('[directories."/a"]\ntree = true', "set workspace"),
    ],
)
def test_a_slip_in_our_file_is_named_without_its_value(machine, text, message):
    path = machine.toml(text)
    with pytest.raises(Invalid, match=message) as error:
        machine.load()
    assert str(path) in str(error.value)
    assert "s3cret" not in str(error.value)


@pytest.mark.parametrize("text", ['{"apiKey": "s3cret",', "", "[1]", '{"hosts": [1]}', '{"baseUrl": "s3cret"}'])
@pytest.mark.parametrize("name", [".hermes/honcho.json", ".honcho/config.json"])
def test_a_broken_host_file_is_an_error_not_another_server(machine, name, text):
    path = machine.write(name, text)
    with pytest.raises(Invalid, match=re.escape(str(path))) as error:
        machine.load(env={"HONCHO_BASE_URL": "http://localhost:1"})
    assert "s3cret" not in str(error.value)


def test_other_unusable_files_and_flags(machine, home):
    with pytest.raises(Invalid, match="no file"):
        machine.load(config=home / "absent.toml")
    with pytest.raises(Invalid, match="Can't read"):
        machine.load(config=home)
    with pytest.raises(Invalid, match="Keep one"):
        machine.load(url="http://localhost:1", store=Path("a.db"))
    machine.write(".hermes/config.yaml", "honcho:\n  base_url: [")
    with pytest.raises(Invalid, match="not valid YAML"):
        machine.load(host="hermes")


def test_files_as_windows_saves_them(machine):
    machine.toml('\ufeff[hosts.hermes]\r\n\r\nrecall_mode = "Tools"\r\n')
    machine.write(".hermes/honcho.json", '\ufeff{\r\n"peerName": "mira"}\r\n')
    machine.write(".hermes/.env", "\ufeffHONCHO_TIMEOUT=4\r\n")
    settings = machine.settings()
    assert (settings.recall_mode, settings.peer_name, settings.timeout) == ("tools", "mira", 4)


def test_overrides_take_strings_and_either_spelling(machine):
    overrides = {"dialecticCadence": "3", "save_messages": "false", "dialecticDepthLevels": "low, max"}
    config = load(machine.request(), overrides | {"userPeerAliases": '{"1": "mira"}'})
    settings = config.settings
    assert (settings.dialectic_cadence, settings.save_messages) == (3, False)
    assert (settings.dialectic_depth_levels, settings.user_peer_aliases) == (("low", "max"), {"1": "mira"})
    assert config.origins["save_messages"] == "--set"
    with pytest.raises(Invalid, match="Did you mean context_cadence"):
        load(machine.request(), {"contextCadense": "2"})


def test_a_relative_store_starts_where_it_was_named(machine, home):
    machine.toml('store = "a.db"')
    assert machine.settings().store == str(home / "inspector" / "a.db")
    assert machine.settings(store=Path("b.db")).store == str(home / "shop" / "b.db")


def test_describe_gives_every_setting_and_no_secret(machine):
    machine.shared({"apiKey": "s3cret", "baseUrl": "https://ada:s3cret@honcho.example/v3"})
    config = machine.load()
    rows = describe(config)
    assert "s3cret" not in json.dumps(rows) + config.server + repr(config.place)
    assert {*NAMES, "host", "route", "session", "observer"} <= rows.keys()
    resolved = [rows[name]["value"] for name in ("base_url", "workspace", "session", "observer", "route")]
    assert resolved == ["https://honcho.example", "claude_code", "ada-shop", "ada", "uncovered"]
    assert rows["timeout"] == {"value": 30, "origin": "default"}


def test_the_example_explains_every_key_and_shows_true_defaults(machine):
    explained = re.findall(r"(?m)^# (?!\w+ = |\[).+\n(?:# )?(\w+) = ", EXAMPLE)
    assert sorted(explained) == sorted(NAMES)
    machine.toml(EXAMPLE)
    assert asdict(machine.settings()) | {"store": None} == asdict(Settings())
    for host in ("hermes", "claude"):
        machine.toml(EXAMPLE)
        with_example = machine.settings(host=host)
        machine.toml("")
        assert with_example == machine.settings(host=host)


def test_the_examples_commented_keys_are_valid(machine):
    text = re.sub(r"(?m)^# (?=\[|(?!store)\w+ = )", "", EXAMPLE)
    machine.toml(text)
    assert tomllib.loads(text).keys() == {*NAMES, "hosts", "directories"} - {"store"}
    settings = machine.settings(host="claude", cwd="clients/acme/web")
    assert (settings.workspace, settings.context_tokens) == ("acme", 500)


def test_a_file_that_is_being_saved_in_place_is_not_taken_for_empty(machine, monkeypatch):
    monkeypatch.setattr(own_file, "SAVING", 60)
    machine.toml("")
    threading.Timer(0.1, machine.toml, ['redact_patterns = ["Bluebird"]']).start()
    assert list(machine.settings().redact_patterns) == ["Bluebird"]


def test_no_save_is_waited_for_where_the_stock_reader_names_no_file(machine, monkeypatch):
    monkeypatch.setattr(own_file.time, "sleep", lambda _: pytest.fail("it waited"))
    assert machine.settings(config=Path("/dev/null")).redact_patterns == ()


def test_loading_imports_only_what_it_needs(machine):
    def imported():
        code = "from inspector.config.load import *; import sys; load(Request(host='hermes')); print(*sys.modules)"
        modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
        return {"pydantic", "pydantic_core", "tomlkit", "ruamel.yaml", "subprocess"} & set(modules.split())

    machine.write(".hermes/config.yaml", "honcho: {}\n")
    assert imported() == set()
    machine.toml("timeout = 3")
    assert imported() == {"pydantic_core"}
