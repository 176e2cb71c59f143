"""The two models of the `semantic` extra: one finds statements on one topic, the other says how they relate."""

import importlib.util
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from functools import cached_property
from itertools import batched
from typing import Any, NamedTuple, Protocol
lazy from pathlib import Path

lazy import sentence_transformers
lazy import transformers

from inspector.config.settings import Settings
from inspector.errors import Invalid, Unavailable
from inspector.model import Progress
from inspector.service.detect.findings import key_of
from inspector.text import clamp, one_line, storable

DEFAULT_EMBEDDER = Settings().embedding_model
DEFAULT_ENTAILER = Settings().entailment_model
NEIGHBOURS = 5  # a statement is judged against at most this many others, so the slow model's work is linear
BATCH = 16


class Memo(Protocol):
    """Where verdicts outlive the process. Neither keys nor verdicts hold stored text."""

    def verdicts(self, keys: Collection[str]) -> dict[str, str]: ...

    def remember(self, verdicts: Mapping[str, str]) -> None: ...


class Verdict(NamedTuple):
    """How likely it is that one statement entails another, and that it contradicts it."""

    entails: float
    contradicts: float


class Judge:
    """Each model is a hub name or a folder, and loads on first use."""

    def __init__(self, embedder: str, entailer: str, memo: Memo) -> None:
        if not self.available():
            raise Unavailable(
                "This needs the semantic extra: in your checkout of honcho-inspector, "
                "run `uv tool install --reinstall '.[semantic]'`."
            )
        self.embedder, self.entailer, self.memo = embedder, entailer, memo

    @staticmethod
    def available() -> bool:
        return importlib.util.find_spec("sentence_transformers") is not None

    def neighbours(self, texts: Sequence[str], least: float, progress: Progress) -> list[tuple[float, int, int]]:
        """Pairs of indexes whose cosine is at least `least`, each after its cosine, nearest first."""
        if len(texts) < 2:
            return []
        vectors = None
        pairs: dict[tuple[int, int], float] = {}
        for start in range(0, len(texts), 128):
            progress(start, len(texts))
            part = [storable(text) for text in texts[start : start + 128]]
            block = self._embedder.encode(
                part, normalize_embeddings=True, convert_to_tensor=True, show_progress_bar=False
            )
            vectors = block.new_empty(len(texts), block.shape[1]) if vectors is None else vectors
            stop = start + len(part)
            vectors[start:stop] = block
            cosines, nearest = (block @ vectors[:stop].T).tril(start - 1).topk(min(NEIGHBOURS, stop))
            for row, found in enumerate(zip(cosines.tolist(), nearest.tolist(), strict=True), start):
                pairs |= {(other, row): cosine for cosine, other in zip(*found, strict=True) if cosine >= least}
        return sorted(((cosine, *pair) for pair, cosine in pairs.items()), reverse=True)

    def both_ways(
        self, pairs: Sequence[tuple[str, str]], holds: Callable[[Verdict], bool], progress: Progress
    ) -> Iterator[int]:
        """The index of each pair whose verdict `holds` one way and the other. Most fail the first, which ends it."""
        for batch in batched(range(len(pairs)), BATCH, strict=False):
            progress(batch[0], len(pairs))
            left = list(batch)
            for turned in False, True:
                verdicts = self._verdicts([(pairs[index][turned], pairs[index][not turned]) for index in left])
                left = [index for index, verdict in zip(left, verdicts, strict=True) if holds(verdict)]
            yield from left
        progress(len(pairs), len(pairs))

    def _verdicts(self, pairs: list[tuple[str, str]]) -> list[Verdict]:
        keys = [key_of("verdict", self.entailer, *pair) for pair in pairs]
        known = self.memo.verdicts(keys)
        if new := {key: pair for key, pair in zip(keys, pairs, strict=True) if key not in known}:
            model, entails, contradicts = self._entailer
            texts = [(storable(a), storable(b)) for a, b in new.values()]
            scores = model.predict(texts, apply_softmax=True, show_progress_bar=False)
            fresh = {key: f"{row[entails]:.3f} {row[contradicts]:.3f}" for key, row in zip(new, scores, strict=True)}
            self.memo.remember(fresh)
            known |= fresh
        return [Verdict(*map(float, known[key].split())) for key in keys]

    @cached_property
    def _embedder(self) -> Any:
        with _loading(self.embedder) as source:
            return sentence_transformers.SentenceTransformer(source)

    @cached_property
    def _entailer(self) -> tuple[Any, int, int]:
        with _loading(self.entailer) as source:
            model = sentence_transformers.CrossEncoder(source)
        labels = {label.lower(): index for index, label in model.config.id2label.items()}
        if not {"entailment", "contradiction"} <= labels.keys():
            raise Invalid(f"{self.entailer} is not an entailment model: use one such as {DEFAULT_ENTAILER}.")
        return model, labels["entailment"], labels["contradiction"]


@contextmanager
def _loading(name: str) -> Iterator[str]:
    try:
        with redirect_stdout(sys.stderr):
            transformers.logging.set_verbosity_error()
            transformers.logging.disable_progress_bar()
            yield str(Path(name).expanduser()) if name.startswith("~") else name
    except Exception as error:  # the hub, the file formats and torch each raise their own
        cause = clamp(one_line(str(error)), 160)
        raise Unavailable(
            f"Can't load the model {name} ({cause}): check its name or folder, and the network."
        ) from error
