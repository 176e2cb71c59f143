import tomllib

import pytest

from inspector.model import Card, Peer
from inspector.service.detect.peers import split_peers
from tests.detect.rows import ids, rows


def split(peers, cards=(), conclusions=(), members=None, ai_peers=()):
    return list(split_peers([Peer(id) for id in peers.split()], cards, conclusions, members or {}, ai_peers))


def named(peer, name):
    return Card("hermes", peer, (f"IDENTITY: Name: {name}",))


def test_platform_ids_are_joined_by_an_alias_that_can_be_pasted():
    conclusions = rows("Mira likes tea.", observed="2002") + rows("Sam likes tea.", observed="3003")
    [found] = split("telegram-1001 2002 3003 mira hermes", [named("telegram-1001", "Mira Okafor")], conclusions)
    assert (found.keep, set(found.ids)) == ("mira", {"mira", "telegram-1001", "2002"})
    setting = tomllib.loads(found.reason.partition("set ")[2].removesuffix("."))
    assert setting == {"user_peer_aliases": {"1001": "mira", "2002": "mira"}}


@pytest.mark.parametrize("other", ["Mira", "mira2", "mira-laptop", "discord_mira", "mira-okafor"])
def test_similar_ids(other):
    assert [set(found) for found in ids(split(f"mira {other} sam"))] == [{"mira", other}]


@pytest.mark.parametrize("peers", ["mira kira", "ann anna", "1001 1002", "user-1 user-2", "sam-lee sam-roy"])
def test_other_ids(peers):
    assert split(peers) == []


def test_shared_content():
    facts = [f"The user keeps {pet}." for pet in ("bees", "hens", "goats")]
    assert ids(split("1001 2002", conclusions=rows(*facts, observed="1001") + rows(*facts, observed="2002"))) == [
        ("1001", "2002")
    ]


def test_what_tells_two_people_apart():
    assert split("mira mira2", members={"chat": ["mira", "mira2"]}) == []
    assert split("mira mira2", [named("mira", "Mira Okafor"), named("mira2", "Mira Chen")]) == []
    assert split("mira mira-agent", ai_peers=["mira-agent"]) == []
    sams = rows("Sam sails.", observed="sam-lee") + rows("Sam rows.", observed="sam-roy")
    assert split("sam-lee sam-roy", conclusions=sams) == []
