"""Saving a conversation: its speech is redacted, split to size and handed to the courier."""

import time
from collections.abc import Iterator
from hashlib import blake2b

from inspector.config.settings import Identity
from inspector.journal.outbox import HELD, Lane, Letter
from inspector.model import Json, Message, stamp
from inspector.provider.courier import Courier
from inspector.provider.speech import not_saved, speech, without_memory
from inspector.service import Service
from inspector.service.sender import return_address

GATHER = 2.5  # seconds for which turns that come close together share a request


class Capture:
    """Each `key` names one event of the conversation. Saving it again does nothing.

    Each method returns whether its messages are in the outbox; if not, the courier keeps trying to put them there.
    """

    def __init__(self, service: Service, identity: Identity, courier: Courier, gather: float = GATHER) -> None:
        self._service = service
        self._identity = identity
        self._courier = courier
        self._settings = service.config.settings
        self._gather = gather if service.derives else 0
        self._lane = Lane(*service.place, identity.session)

    def exchange(self, key: str, prompt: str = "", reply: str = "") -> bool:
        """What the user said, what the agent answered, or both."""
        user, ai = self._identity.user, self._identity.ai
        letters = [
            *self._letters(f"{key} prompt", user, speech(prompt)[0]),
            *self._letters(f"{key} reply", ai, without_memory(reply)),
        ]
        return self._post(letters, ends_turn=bool(reply))

    def note(self, key: str, text: str, kind: str) -> bool:
        """Work that was done, such as a tool call. It is the agent's, and nothing is derived from it."""
        return self._post([*self._letters(key, self._identity.ai, text, {"kind": kind}, derive=False)])

    def document(self, key: str, peer: str, text: str, name: str) -> bool:
        """A file to learn from. Its `key` holds across conversations."""
        return self._post([*self._letters(key, peer, text, {"kind": "file", "name": name}, once=True)])

    def flush(self) -> None:
        """Send what `write_frequency` has held back. Returns at once."""
        self._courier.release(self._identity.conversation)

    def _post(self, letters: list[Letter], ends_turn: bool = False) -> bool:
        frequency = self._settings.write_frequency
        release_after = frequency if isinstance(frequency, int) and ends_turn else None
        return self._courier.post(self._lane, self._identity.conversation, letters, release_after)

    def _letters(
        self, key: str, peer: str, text: str, metadata: Json | None = None, derive: bool = True, once: bool = False
    ) -> Iterator[Letter]:
        config, identity = self._service.config, self._identity
        if not_saved(config, identity, peer):
            return
        # The server refuses a text that holds one of its tokenizer's special tokens.
        text = self._service.redacted(text).replace("<|endof", "<| endof")
        due = time.time() + {"async": self._gather, "turn": 0}.get(str(self._settings.write_frequency), HELD)
        members, address = self._service.members(identity), return_address(config)
        for number, part in enumerate(split(text, self._settings.message_max_chars)):
            name = repr((*config.place, identity.host, "" if once else identity.conversation, peer, key, number))
            message = Message("", identity.session, peer, part, stamp(), metadata)
            yield Letter(blake2b(name.encode(), digest_size=16).hexdigest(), message, members, address, derive, due)


def split(text: str, most: int) -> Iterator[str]:
    """Parts that add up to the text, cut at a paragraph, a line or a word where there is one."""
    start = 0
    while len(text) - start > most:
        cuts = (text.rfind(gap, start + most // 2, start + most) + len(gap) for gap in ("\n\n", "\n", " "))
        end = next((cut for cut in cuts if cut > start + most // 2), start + most)
        yield text[start:end]
        start = end
    if text[start:].strip():
        yield text[start:]
