import hashlib
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.config.identity import identify, soul_name
from inspector.config.names import is_valid
from inspector.config.settings import Config, Request, Settings
from inspector.hosts.hermes.install import install


@pytest.mark.parametrize(
    ("block", "toml", "observer", "user_flags", "ai_flags"),
    [
        ({"peerName": "mira"}, "", "hermes", (True, False), (False, True)),
        ({"observationMode": "shared"}, "", "hermes", (True, False), (False, True)),
        (None, "", "hermes", (True, True), (True, True)),
        ({"observation": {"ai": {"observeOthers": False}}}, "", "mira", (True, False), (False, False)),
        ({"observationMode": "directional"}, 'observation_mode = "unified"', "mira", (True, False), (False, True)),
        (
            {"observation": {"ai": {"observeOthers": False}}},
            '[hosts.hermes]\nobservation_mode = "separate"',
            "hermes",
            (True, True),
            (True, True),
        ),
    ],
)
def test_rule_02_stock_scope_holds_until_our_file_names_a_mode(machine, block, toml, observer, user_flags, ai_flags):
    machine.hermes(block, peerName="mira")
    machine.toml(toml)
    config = machine.load()
    assert identify(config).scope == (observer, "mira")
    assert (config.user_observing, config.ai_observing) == (user_flags, ai_flags)


def test_rule_02_unified_is_the_default_and_claude_code_goes_by_the_mode(machine):
    machine.toml('peer_name = "ada"')
    assert {identify(machine.load(host=host)).observer for host in (None, "hermes", "claude")} == {"ada"}
    machine.shared({"observationMode": "directional"})
    assert identify(machine.load()).observer == "claude"


def test_rule_06_hermess_order_of_session_names(machine, home):
    machine.repository("my shop")

    def session(block, **given):
        machine.hermes({"peerName": "mira", "sessionPeerPrefix": True} | block)
        return identify(machine.load(cwd="my shop/src"), "c1", **given).session

    mapped = {"sessions": {str(home / "my shop/src"): "by.hand"}}
    assert session({}) == "mira-src"
    assert session({"sessionStrategy": "per-repo"}) == "mira-my-shop"
    assert session({"sessionStrategy": "global"}) == "hermes"
    assert session({"sessionStrategy": "global"}, title="Big, move!") == "mira-Big-move"
    assert session(mapped, title="Move") == "by-hand"
    assert session(mapped | {"sessionStrategy": "per-session"}) == "mira-c1"
    assert session({"sessionStrategy": "per-session"}, gateway_session_key="agent:main::dm:1!") == "agent-main-dm-1"
    long = "a:" * 80
    assert session({}, gateway_session_key=long) == "a-" * 46 + hashlib.sha256(long.encode()).hexdigest()[:8]


@pytest.mark.parametrize(
    ("block", "cwd", "name"),
    [
        ({}, "My Shop", "mira-k-my-shop"),
        ({}, "My Shop/src", "mira-k-src"),
        ({}, "elsewhere/cart", "mira-k-my-shop"),
        ({"sessionPeerPrefix": False}, "My Shop", "my-shop"),
        ({"sessions": {"~/My Shop/": "Till"}}, "elsewhere/cart", "Till"),
        ({"sessionStrategy": "git-branch"}, "My Shop", "mira-k-my-shop-main"),
        ({"sessionStrategy": "git-branch"}, "elsewhere/cart", "mira-k-my-shop-fix-cart"),
        ({"sessionStrategy": "git-branch"}, "notes", "mira-k-notes"),
        ({"sessionStrategy": "chat-instance"}, "notes", "mira-k-chat-c1"),
    ],
)
def test_rule_06_claude_codes_session_names(machine, block, cwd, name):
    machine.repository("My Shop", worktree="elsewhere/cart")
    machine.shared(block, peerName="Mira.K")
    assert identify(machine.load(cwd=cwd), "C1").session == name


def bare(host="hermes", cwd="/srv/shop", **settings):
    return Config(Request(cwd=Path(cwd)), host, Settings(**settings), {}, Path("journal"))


def test_rule_06_names_that_stock_cannot_make_are_stable_and_distinct():
    keys = ["日本", "中国", ":::"]
    names = [identify(bare(), gateway_session_key=key).session for key in keys]
    names += [identify(bare(), title="x" * 600 + end).session for end in "ab"] + [identify(bare(cwd="/")).session]
    assert len(set(names)) == 6
    assert all(map(is_valid, names))
    assert identify(bare(), gateway_session_key="日本").session == names[0]


TEXT = st.text(max_size=8) | st.text(min_size=1, max_size=3).map(lambda text: text * 300)


@given(st.sampled_from(["hermes", "claude"]), TEXT, TEXT, TEXT, TEXT, TEXT)
def test_rule_06_every_id_is_valid(host, peer, prefix, title, key, user_id):
    config = bare(host, peer_name=peer, ai_peer=prefix, runtime_peer_prefix=prefix, session_peer_prefix=True)
    who = identify(config, "c1", title=title, gateway_session_key=key, user_id=user_id)
    assert all(map(is_valid, (who.session, who.user, who.ai, who.observer)))


def test_rule_07_a_gateways_user_id_picks_the_peer_unless_pinned_or_aliased(machine):
    machine.hermes({"peerName": "mira", "userPeerAliases": {"1001": "mira", "alt": "noor"}})
    config = machine.load()
    stranger, mira = identify(config, user_id=2002), identify(config, user_id="1001")
    assert (stranger.user, stranger.confined, stranger.owner) == ("2002", True, False)
    assert (mira.user, mira.confined, mira.owner) == ("mira", True, True)
    assert "alias" in mira.why
    assert stranger.session != mira.session
    assert identify(config, user_id="3003", user_id_alt="alt").user == "noor"
    assert (identify(config).user, identify(config).confined) == ("mira", False)
    pinned = replace(config, settings=replace(config.settings, pin_user_peer=True))
    assert identify(pinned, user_id="2002").user == "mira"


def test_rule_07_two_people_never_fall_into_one_peer():
    config = bare(peer_name="tg_1", runtime_peer_prefix="tg_")
    assert identify(config, user_id="2").user == "tg_2"
    assert identify(config, user_id="1").user == "tg_1-" + hashlib.sha256(b"tg_1").hexdigest()[:8]
    assert identify(config, user_id="a.b").user != identify(config, user_id="a-b").user
    assert identify(bare(), user_id="张三").user != identify(bare(), user_id="李四").user
    assert identify(bare(), user_id="hermes").user != "hermes"


def test_with_no_honcho_settings_the_user_is_one_peer_in_every_folder(machine):
    assert {identify(machine.load(host="hermes", cwd=name)).user for name in "ab"} == {"user"}
    config = machine.load(host="hermes")
    assert "user" not in (identify(config, gateway_session_key="a:b").user, identify(config, user_id="user").user)


def test_rule_02_a_stock_provider_that_had_only_variables_keeps_its_scope(machine):
    env = {"HONCHO_BASE_URL": "http://localhost:1"}
    assert identify(machine.load(host="hermes", env=env)).scope == ("user", "user")
    machine.write(".hermes/config.yaml", "memory:\n  provider: honcho\n")
    for _ in ("before", "after"):
        assert identify(machine.load(host="hermes", env=env)).scope == ("hermes", "user-default-shop")
        install(machine.request(host="hermes"))


def test_a_profile_that_stock_served_with_no_json_file_keeps_its_workspace(machine):
    machine.write(".hermes/profiles/work/.env", "HONCHO_BASE_URL=http://localhost:1")
    assert machine.settings(host="hermes", profile="work").workspace == "hermes_work"
    machine.write(".hermes/profiles/work/config.yaml", "memory:\n  provider: honcho\n")
    assert machine.settings(host="hermes", profile="work").workspace == "hermes"


def test_with_no_peer_name_the_user_is_named_after_the_session():
    assert identify(bare()).user == "user-default-shop"
    assert identify(bare(sessions={"/srv/shop": "cli:a.b"})).user == "user-cli-a-b"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ('---\ntone: dry\nname: "Aria" # for now\n---\n# Other', "Aria"),
        ("\ufeff---\r\nName: Aria\r\n---\r\n", "Aria"),
        ("---\n# a comment\n---\n<!--\n# no\n-->\n## **Captain M.** 🚀\nname: no", "Captain-M"),
        ("# SOUL.md - Aria", "Aria"),
        ("# SOUL.md", None),
        ("# Hermes Agent Persona\n\n<!--\nThe template's help\n-->\nBe brief.", None),
        ("# Personality\nBe brief.", None),
        ("You are helpful.", None),
    ],
)
def test_rule_08_the_name_in_soul_md(machine, text, name):
    assert soul_name(machine.write(".hermes/SOUL.md", text).parent) == name


def test_rule_08_a_soul_name_replaces_only_the_default_ai_peer(machine, home):
    assert soul_name(home) is None
    assert is_valid(soul_name(machine.write("SOUL.md", "# 小白").parent))
    machine.hermes({"peerName": "mira"})
    assert identify(machine.load(), ai_peer="Aria").scope == ("Aria", "mira")
    machine.hermes({"aiPeer": "named"})
    assert identify(machine.load(), ai_peer="Aria").ai == "named"
