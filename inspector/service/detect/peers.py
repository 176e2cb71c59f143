"""One person split over several peers."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations

from inspector.model import Card, Conclusion, Peer
from inspector.service.detect.english import words
from inspector.service.detect.findings import Finding, key_of
from inspector.service.detect.noise import passing
from inspector.text import WORD

CROWD = 8  # what more peers than this have in common says nothing about any two of them
_PLATFORMS = "telegram|tg|discord|slack|whatsapp|signal|matrix|sms|email|github|cli|web|api|user"
_PLATFORMS += "|laptop|desktop|phone|mobile|work|home|old|new"
_PLATFORM = re.compile(rf"^(?:{_PLATFORMS})[-_]+(?=.)|(?<=.)[-_]+(?:{_PLATFORMS})$", re.IGNORECASE)
_MACHINE_MADE = re.compile(r"\d{4}|^user-default|^(?:user|default|owner)$", re.IGNORECASE)
_NAME = r"(?P<name>[^\W\d_][\w'-]*(?: (?-i:[^\W\da-z_])[\w'-]*){0,2})"
_ON_CARD = re.compile(rf"(?:identity: *)?(?:(?:full |preferred )?name(?::| is)|goes by) *{_NAME}", re.IGNORECASE)
_STATED = re.compile(rf"(?:the )?[\w-]+(?:'s (?:full )?name is| is (?:called|named)| goes by) {_NAME}", re.IGNORECASE)
_NOBODY = words("the a an user they he she her his their it this in on unknown not peer assistant agent default")


def split_peers(
    peers: Sequence[Peer],
    cards: Sequence[Card],
    rows: Sequence[Conclusion],
    members: Mapping[str, Sequence[str]],
    ai_peers: Collection[str] = (),
) -> Iterator[Finding]:
    """`members` holds the peers of each session."""
    people = {peer.id for peer in peers} - set(ai_peers)
    said: dict[str, set[str]] = {peer: set() for peer in sorted(people)}
    for row in rows:
        if row.observed in people:
            said[row.observed].add(row.content)
    names = {peer: _names(texts) for peer, texts in said.items()}
    for card in cards:
        if card.observed in people:
            names[card.observed] |= {found["name"].casefold() for line in card.lines if (found := _ON_CARD.match(line))}
    full = {peer: _full_names(peer, known) for peer, known in names.items()}
    sessions: dict[str, set[str]] = defaultdict(set)
    for session, present in members.items():
        for peer in present:
            sessions[peer].add(session)

    def apart(a: str, b: str) -> bool:
        return not sessions[a].isdisjoint(sessions[b]) or bool(full[a] and full[b] and full[a].isdisjoint(full[b]))

    groups = {peer: [peer] for peer in people}
    evidence: dict[str, set[str]] = defaultdict(set)
    for a, b, why in [*_by_name(names), *_by_content(said, names)]:
        if groups[a] is not groups[b]:
            if any(apart(x, y) for x in groups[a] for y in groups[b]):
                continue
            joined = groups[a] + groups[b]
            groups.update(dict.fromkeys(joined, joined))
        evidence[a].add(why)
    for group in sorted({tuple(sorted(group)) for group in groups.values() if len(group) > 1}):
        main, *others = sorted(group, key=lambda peer: (_impersonal(peer), -len(said[peer]), len(peer)))
        why = " and ".join(sorted({*evidence[peer] for peer in group}))
        table = ", ".join(f'"{name}" = "{main}"' for name in aliases(main, others))
        reason = f"These look like one person: {why}. To join them, set user_peer_aliases = {{ {table} }}."
        yield Finding("peers", (main, *others), reason, main, key=key_of("peers", *group))


def aliases(main: str, others: Collection[str]) -> dict[str, str]:
    return dict.fromkeys(map(_runtime_id, others), main)


def _impersonal(peer: str) -> bool:
    return bool(_MACHINE_MADE.search(peer) or _PLATFORM.search(peer))


def _runtime_id(peer: str) -> str:
    """An alias is looked up by the platform's own id, which has no prefix."""
    bare = _PLATFORM.sub("", peer)
    return bare if bare.isdigit() else peer


def _names(texts: Collection[str]) -> set[str]:
    """What conclusions call their peer: a stated name, or the one that most of them start with."""
    names = {found["name"].casefold() for text in texts if (found := _STATED.match(text))}
    starts = Counter(found[0] for text in texts if (found := WORD.match(text)))
    names |= {word.casefold() for word, times in starts.items() if times * 2 > len(texts) and word.isalpha()}
    return names - _NOBODY


def _full_names(peer: str, names: set[str]) -> set[str]:
    """What tells two people of one first name apart: a stated full name, or else an id such as "sam-okafor"."""
    parts = re.split(r"[-_]", _PLATFORM.sub("", peer).casefold())
    in_id = {" ".join(parts)} if len(parts) == 2 and parts[0] in names and parts[1][1:].isalpha() else set()
    return {name for name in names if " " in name} or in_id


def _by_name(names: Mapping[str, set[str]]) -> Iterator[tuple[str, str, str]]:
    def squeezed(text: str) -> str:
        return re.sub(r"[\W_]", "", text.casefold())

    ids, called, shortened = (defaultdict[str, set[str]](set) for _ in range(3))
    for peer, known in names.items():
        bare = _PLATFORM.sub("", peer)
        ids[squeezed(bare) or peer].add(peer)
        for name in known:
            called[squeezed(name)].add(peer)
        # "mira2", "mira-laptop" and "Mira Okafor" may each be "mira", but that doesn't make them each other.
        for name in (bare, *known):
            first = re.match(r"[^\W\d_]{3,}", name)
            if first and first[0].casefold() not in _NOBODY:
                shortened[first[0].casefold()].add(peer)
    same_name, alike = "they go by the same name", "their ids are alike"
    for index, why in (ids, alike), (called, same_name):
        for group in index.values():
            if len(group) <= CROWD:
                yield from ((a, b, why) for a, b in combinations(sorted(group), 2))
    for name, owners in ids.items():
        for index, why in (called, same_name), (shortened, "one's id is part of the other's id or name"):
            if len(others := index.get(name, set()) - owners) <= CROWD and len(owners) <= CROWD:
                yield from ((a, b, why) for a in sorted(owners) for b in sorted(others))


def _by_content(said: Mapping[str, set[str]], names: Mapping[str, set[str]]) -> Iterator[tuple[str, str, str]]:
    holders: dict[str, list[str]] = defaultdict(list)
    for peer, texts in said.items():
        for fact in {text.casefold().removeprefix("the ").partition(" ")[2].rstrip(".") for text in texts}:
            if not passing(f"\0 {fact}"):
                holders[fact].append(peer)
    shared = Counter(pair for group in holders.values() if len(group) <= CROWD for pair in combinations(group, 2))
    for (a, b), facts in sorted(shared.items()):
        two_names = names[a] and names[b] and not (_impersonal(a) or _impersonal(b)) and facts < 10
        if facts >= 3 and facts * 2 >= min(len(said[a]), len(said[b])) and not two_names:
            yield a, b, "much of what is known about them is the same"
