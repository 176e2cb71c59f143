"""Stand-ins for the tokenizer and the embedding model, and the representation's layout."""

import math
import re
from collections import Counter

STOP_WORDS = re.compile(
    r"a|an|and|are|as|at|be|been|but|by|did|do|does|for|from|had|has|have|he|her|his|how|i|in|is|it|its|me|my|of|on"
    r"|or|our|s|she|so|that|the|their|them|they|this|to|was|we|were|what|when|where|which|who|why|will|with|you|your"
)
# level: (heading, entry)
SECTIONS = {
    "explicit": ("Explicit Observations", "[{created_at:%Y-%m-%d %H:%M:%S}] {content}"),
    "deductive": ("Deductive Observations", "[{created_at:%Y-%m-%d %H:%M:%S}] {content}\n"),
    "inductive": ("Inductive Observations", " **Pattern** [medium]: {content}\n   **Type**: pattern\n"),
    "contradiction": ("Contradictions", " **CONTRADICTION**: {content}\n"),
}


def count_tokens(text):
    """A rough count; don't test the exact edge of a token limit against it."""
    return len(re.findall(r"[A-Za-z]{1,8}|\d{1,3}|\S", text))


def _bag(text):
    words = (word for word in re.findall(r"\w+", text.lower()) if not STOP_WORDS.fullmatch(word))
    return Counter(re.sub(r"(?<=...)(ing|ed|es|s|e)$", "", word) for word in words) or Counter([""])


def nearest(rows, query, limit, max_distance=None):
    """Rows by cosine distance. Without `max_distance` even unrelated ones come back."""
    wanted = _bag(query)

    def distance(row):
        bag = _bag(row["content"])
        shared = sum(count * bag[word] for word, count in wanted.items())
        return round(1 - shared / math.hypot(*wanted.values()) / math.hypot(*bag.values()), 6)

    ranked = sorted(((distance(row), row) for row in rows), key=lambda pair: pair[0])
    return [row for gap, row in ranked if max_distance is None or gap <= max_distance][:limit]


def markdown(conclusions):
    """The representation: no ids, and newlines in the text are not escaped."""
    oldest_first = sorted(conclusions, key=lambda row: row["created_at"])
    lines = []
    for level, (heading, entry) in SECTIONS.items():
        if entries := [entry.format_map(row) for row in oldest_first if row["level"] == level]:
            lines += [f"## {heading}", "", *entries, ""]
    return "\n".join(lines)
