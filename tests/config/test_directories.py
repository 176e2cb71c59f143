import re

import pytest

from inspector.config.directories import forget, isolate, keep_pooled, route

A, B = "https://a.example", "https://b.example"


def routed(machine, cwd):
    config = machine.load(host="claude", cwd=cwd)
    return config.route.kind, config.settings.workspace


@pytest.mark.parametrize("file", ["ours", "the fork's"])
def test_exact_then_longest_rule_then_pooled_then_default(machine, home, file):
    machine.repository("work/shop", worktree="trees/cart")
    machine.repository("work/acme/web", worktree="work/fix")
    machine.repository("work/shop/vendor/lib")
    if file == "ours":
        machine.toml(
            'keep_pooled = ["~/notes", "~/work/x"]\n[directories]\n"~/work/shop/" = { workspace = "shop" }\n'
            '"~/plain" = { workspace = "plain" }\n"~/work" = { workspace = "work", tree = true }\n'
            '"~/work/acme" = { workspace = "acme", tree = true }'
        )
    else:
        machine.shared(
            directoryWorkspaces={f"{home}/work/shop/": {"workspace": "shop"}, f"{home}/plain": {"workspace": "plain"}},
            workspaceRules=[
                {"cwdPrefix": "~/work", "workspace": "work"},
                {"cwdPrefix": "~/work/acme", "workspace": "acme"},
            ],
            keepPooled=[f"{home}/notes", f"{home}/work/x"],
        )
    (home / "link").symlink_to(home / "work/shop")
    for cwd in ("work/shop", "work/shop/src", "work/shop/vendor/lib", "trees/cart/src", "link"):
        assert routed(machine, cwd) == ("directory", "shop")
    assert routed(machine, "work/acme/web") == routed(machine, "work/fix") == ("rule", "acme")
    assert routed(machine, "work/acme2") == routed(machine, "work/x") == ("rule", "work")
    assert routed(machine, "notes") == ("pooled", "claude_code")
    assert routed(machine, "plain/below") == routed(machine, "workshop") == ("uncovered", "claude_code")
    assert machine.load(host="hermes", cwd="work/shop").route is None
    assert machine.settings(cwd="work/shop", workspace="flag").workspace == "flag"


def test_automatic_isolation_keeps_namesakes_apart_and_writes_nothing(machine):
    machine.shared({"workspace": "all"}, autoIsolate=True, keepPooled=["~/notes"])
    machine.repository("a/my.app", worktree="tree")
    kind, name = routed(machine, "a/my.app")
    assert kind == "isolated"
    assert re.fullmatch("my-app-[0-9a-f]{8}", name)
    assert routed(machine, "a/my.app/src") == routed(machine, "tree") == (kind, name) != routed(machine, "b/my.app")
    assert routed(machine, "notes") == ("pooled", "all")
    assert not machine.config_file.exists()


def test_a_directory_has_its_own_server_key_and_ai_peer(machine):
    entry = {"workspace": "shop", "apiKey": "theirs", "aiPeer": "clerk", "endpoint": {"baseUrl": B}}
    machine.shared(apiKey="mine", baseUrl=A, directoryWorkspaces={"~/shop": entry, "~/near": {"workspace": "near"}})
    assert (*machine.connection(), machine.settings().ai_peer) == (B, "theirs", "clerk")
    assert machine.connection(cwd="near") == (A, "mine")
    route(machine.request(), machine.folder("new"), "new", tree=False, base_url=B)
    assert machine.connection(cwd="new") == machine.connection(cwd="new", env={"HONCHO_API_KEY": "k"}) == (B, None)


def test_each_writer_replaces_the_last_and_only_our_file_changes(machine):
    shared = machine.shared({"workspace": "all"})
    before = shared.read_bytes()
    request, shop = machine.request(), machine.repository("shop")
    isolate(request, machine.folder("shop/src"))
    assert routed(machine, "shop")[0] == "isolated"
    keep_pooled(request, shop)
    keep_pooled(request, shop)
    assert routed(machine, "shop/src") == ("pooled", "all")
    assert machine.settings().keep_pooled == (str(shop),)
    route(request, shop, "till", tree=True, ai_peer="clerk")
    assert routed(machine, "shop/src") == ("rule", "till")
    forget(request, shop / "src")
    assert routed(machine, "shop") == ("uncovered", "all")
    assert shared.read_bytes() == before


def test_routing_again_keeps_the_key_only_with_its_server(machine):
    machine.toml(f'[directories."~/shop"]\nworkspace = "a"\nbase_url = "{A}"\napi_key = "k"\n')
    route(machine.request(), machine.folder("shop"), "b", tree=False)
    assert (machine.settings().workspace, *machine.connection()) == ("b", A, "k")
    route(machine.request(), machine.folder("shop"), "b", tree=False, base_url=B)
    assert machine.connection() == (B, None)
