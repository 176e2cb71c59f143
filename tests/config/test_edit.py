from concurrent.futures import ThreadPoolExecutor

import pytest

from inspector.config.directories import isolate
from inspector.config.edit import set_values
from inspector.config.settings import HOSTED
from inspector.errors import Invalid, ReadOnly

A, B = "https://a.example", "https://b.example"


def test_values_are_saved_privately_and_comments_stay(machine):
    path = machine.toml("# mine\ntimeout = 5  # slow\nrecall_limit = 3\n\n[hosts.hermes]\n# why\nrecall_wait = 2\n")
    path.chmod(0o644)
    request = machine.request()
    set_values(request, {"timeout": "6", "recall_limit": None, "dialecticDepthLevels": "low,max"}, None)
    set_values(request, {"user_peer_aliases": {"1": "mira"}, "theme": "nord"}, None)
    set_values(request, {"contextTokens": 300}, "claude")
    settings = machine.settings(host="claude")
    assert (settings.timeout, settings.recall_limit, settings.context_tokens, settings.theme) == (6, 5, 300, "nord")
    assert (settings.dialectic_depth_levels, settings.user_peer_aliases) == (("low", "max"), {"1": "mira"})
    assert machine.settings(host="hermes").context_tokens == 800
    assert all(comment in path.read_text() for comment in ("# mine", "# slow", "# why"))
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "text", ["hosts = { hermes = { timeout = 5 } }", "hosts.hermes.timeout = 5", "\ufeff[hosts.hermes]\r\ntimeout = 5"]
)
def test_any_style_of_table_can_be_written_to(machine, text):
    machine.toml(text)
    set_values(machine.request(), {"timeout": 6}, "claude")
    set_values(machine.request(), {"recall_limit": 7}, "hermes")
    set_values(machine.request(), {"context_tokens": 8}, None)
    hermes, claude = machine.settings(host="hermes"), machine.settings(host="claude")
    assert (hermes.timeout, hermes.recall_limit, claude.timeout, claude.context_tokens) == (5, 7, 6, 8)


def test_a_profile_gets_its_own_table(machine):
    set_values(machine.request(profile="work"), {"workspace": "job"}, "hermes")
    assert machine.settings(profile="work").workspace == "job"
    assert machine.settings(host="hermes").workspace == "hermes"


@pytest.mark.parametrize(
    "values", [{"timeout": 1, "dialectic_depth": 9}, {"nonsense": None}, {"base_url": A, "store": "a.db"}]
)
def test_a_refused_change_leaves_the_file_alone(machine, values):
    path = machine.toml("timeout = 5")
    with pytest.raises(Invalid):
        set_values(machine.request(), values, None)
    with pytest.raises(ReadOnly):
        set_values(machine.request(read_only=True), {"timeout": 1}, None)
    assert path.read_text() == "timeout = 5"


def test_a_broken_file_is_not_overwritten_but_a_bad_value_can_be_mended(machine):
    path = machine.toml("timeout = ")
    with pytest.raises(Invalid, match="not valid TOML"):
        set_values(machine.request(), {"timeout": 1}, None)
    assert path.read_text() == "timeout = "
    machine.toml("timeout = -1")
    set_values(machine.request(), {"timeout": 1}, None)
    assert machine.settings().timeout == 1


@pytest.mark.parametrize("host", [None, "claude"])
@pytest.mark.parametrize(
    "text",
    [
        f'base_url = "{A}"\napi_key = "k"',
        'api_key = "k"',
        f'base_url = "{A}"\n[hosts.claude]\napi_key = "k"',
        f'base_url = "{A}"\n[directories."~/shop"]\nworkspace = "shop"\napi_key = "k"',
    ],
)
def test_a_new_server_never_gets_a_stored_key(machine, text, host):
    machine.toml(text)
    old = machine.connection(host="claude")
    env = {"HONCHO_API_KEY": "variable"}
    set_values(machine.request(env=env), {"base_url": B}, host)
    assert machine.connection(host="claude") in {(B, None), old}
    assert machine.connection(host=host, cwd="other") == (B, None)
    assert machine.connection(host=host, cwd="other", env=env) == (B, None)


def test_a_key_stays_with_the_same_server_and_goes_with_the_old_one(machine):
    request = machine.request()
    set_values(request, {"api_key": "k"}, None)
    set_values(request, {"base_url": HOSTED + "/v3"}, None)
    assert machine.connection() == (HOSTED, "k")
    set_values(request, {"base_url": A, "api_key": "new"}, None)
    assert machine.connection() == (A, "new")
    set_values(request, {"base_url": None}, None)
    assert machine.connection() == (None, None)


def test_writers_side_by_side_lose_nothing(machine):
    folders = [machine.folder(f"project{number}") for number in range(12)]
    request = machine.request()
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda folder: isolate(request, folder), folders))
    assert {machine.load(cwd=folder).route.kind for folder in folders} == {"isolated"}
