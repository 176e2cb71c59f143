"""Which server is used, and which key it gets. Nothing here opens a connection."""

from pathlib import Path

import pytest

from inspector.config.settings import HOSTED

A, B, LOCAL = "https://a.example", "https://b.example", "http://localhost:8000"
NEVER = 4_000_000_000


@pytest.mark.parametrize("host", ["hermes", "claude"])
@pytest.mark.parametrize("in_block", [False, True])
@pytest.mark.parametrize(
    ("keys", "winner"),
    [
        ({"baseUrl": LOCAL}, "baseUrl"),
        ({"base_url": LOCAL + "/"}, "base_url"),
        ({"endpoint": {"environment": "production", "baseUrl": LOCAL + "/v3/"}}, "endpoint.baseUrl"),
        ({"endpoint": {"environment": "local"}}, "endpoint.environment"),
        ({"environment": "local"}, "environment"),
        ({"environmentUrl": "HTTP://LocalHost:8000"}, "environmentUrl"),
    ],
)
def test_every_spelling_of_the_server_is_read(machine, host, in_block, keys, winner):
    block = {"hermes": keys, "claude_code": keys}
    machine.shared(apiKey="k", **({"hosts": block} if in_block else keys))
    config = machine.load(host=host)
    assert (config.settings.base_url, config.settings.store) == (LOCAL, None)
    assert config.origins["base_url"].endswith(winner)


def test_rule_04_a_url_needs_no_key_and_a_lone_key_names_hosted_honcho(machine):
    assert machine.connection(env={"HONCHO_API_KEY": "k"}) == (HOSTED, "k")
    machine.hermes(baseUrl=A)
    assert machine.connection() == (A, None)
    machine.hermes(apiKey="k")
    assert machine.connection() == (HOSTED, "k")
    machine.toml('api_key = "ours"')
    assert machine.connection() == (HOSTED, "ours")


def test_flags_beat_the_files_and_carry_no_stored_key_along(machine):
    machine.hermes({"apiKey": "k"}, baseUrl=A)
    assert machine.connection(url=A + "/v3") == (A, "k")
    assert machine.connection(url=B) == (B, None)
    assert f"is for {A} only" in machine.load(url=B).origins["api_key"]
    assert machine.connection(store=Path("a.db")) == (None, None)


@pytest.mark.parametrize("host", ["hermes", "claude"])
def test_a_files_key_does_not_follow_a_url_from_elsewhere(machine, host):
    machine.shared(apiKey="k")
    assert machine.connection(host=host, env={"HONCHO_BASE_URL": B}) == (B, None)
    machine.toml(f'api_key = "ours"\nbase_url = "{A}"\n[hosts.{host}]\nbase_url = "{B}"')
    assert machine.connection(host=host) == (B, None)


def test_a_lone_key_of_ours_does_not_move_a_self_hoster_to_the_cloud(machine):
    machine.hermes(baseUrl=A)
    machine.toml('[hosts.hermes]\napi_key = "k"')
    assert machine.connection() == (A, None)


def test_the_environments_key_keeps_to_the_environments_url(machine):
    key = {"HONCHO_API_KEY": "k"}
    assert machine.connection(env=key, url=LOCAL) == (LOCAL, "k")
    assert machine.connection(env=key | {"HONCHO_BASE_URL": A}) == (A, "k")
    assert machine.connection(env=key | {"HONCHO_BASE_URL": A}, url=B) == (B, None)
    machine.toml(f'base_url = "{A}"')
    assert machine.connection(env=key) == (A, "k")


def test_a_key_in_hermess_dotenv_is_a_stored_key(machine):
    machine.write(".hermes/.env", "HONCHO_API_KEY=k\n")
    assert machine.connection(host="hermes") == (HOSTED, "k")
    machine.hermes(baseUrl=A)
    assert machine.connection() == (A, "k")
    assert machine.connection(url=B, env={"HONCHO_API_KEY": "k"}) == (B, None)
    assert machine.connection(url=B, env={"HONCHO_API_KEY": "typed"}) == (B, "typed")


@pytest.mark.parametrize("url", [LOCAL, "http://192.168.2.9", "http://100.64.0.7:8000", "http://[::1]:8000"])
def test_hermes_gives_a_local_server_only_the_host_blocks_key(machine, url):
    machine.hermes(baseUrl=url, apiKey="root")
    assert machine.connection(env={"HONCHO_API_KEY": "variable"}) == (url, None)
    assert "hosts.hermes" in machine.load().warnings[0]
    machine.hermes({"apiKey": "block"}, baseUrl=url, apiKey="root")
    assert machine.connection() == (url, "block")


def test_hermess_oauth_token_is_used_only_while_live(machine):
    machine.hermes({"apiKey": "token", "oauth": {"refreshToken": "r", "expiresAt": NEVER}})
    assert machine.connection() == (HOSTED, "token")
    path = machine.hermes({"apiKey": "token", "oauth": {"refreshToken": "r", "expiresAt": 1}})
    before = path.read_bytes()
    assert machine.connection() == (HOSTED, None)
    assert "expired" in machine.load().origins["api_key"]
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("expiry", "issuer", "key"),
    [
        (NEVER, A, "token"),
        (NEVER * 1000, A, "token"),
        ("2099-01-01T00:00:00Z", A, "token"),
        (1, A, "k"),
        (NEVER, B, "k"),
    ],
)
def test_the_command_lines_token_beats_its_key_while_live_and_for_its_host(machine, expiry, issuer, key):
    oauth = {"accessToken": "token", "accessExpiresAt": expiry, "host": issuer}
    machine.shared(environmentUrl=A, apiKey="k", oauth=oauth)
    assert machine.connection() == (A, key)
