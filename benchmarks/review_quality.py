"""Precision and recall of the review detectors on labelled pairs.

    python benchmarks/review_quality.py [--misses] [PAIRS.jsonl ...]

A line is {"a": ..., "b": ..., "label": "near" | "reworded" | "conflict" | "distinct"}, about a peer called Mira.
Each pair is reviewed in a scope of its own. `similar` and the judged contradictions need the semantic extra.
"""

import argparse
import json
from pathlib import Path

from inspector.model import Conclusion
from inspector.service.detect.contradictions import contradictions
from inspector.service.detect.duplicates import duplicates
from inspector.service.detect.judge import DEFAULT_EMBEDDER, DEFAULT_ENTAILER, Judge
from inspector.service.detect.similar import similar

SAME = {"near", "reworded"}


class Memo(dict):
    remember = dict.update

    def verdicts(self, keys):
        return {key: self[key] for key in keys if key in self}


def measure(path, judge, misses):
    pairs = [json.loads(line) for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]
    rows = [Conclusion(f"{n}{side}", str(n), "mira", pair[side]) for n, pair in enumerate(pairs) for side in "ab"]
    reviews = [("duplicates", duplicates(rows), "near", SAME)]
    reviews += [("contradictions, rules", contradictions(rows), "conflict", {"conflict"})]
    if judge:
        reviews += [("contradictions, judged", contradictions(rows, judge=judge), "conflict", {"conflict"})]
        reviews += [("similar", similar(rows, judge), "reworded", SAME)]
    print(f"{path.name}: {len(pairs)} pairs")
    for name, findings, sought, right in reviews:
        found = {int(finding.ids[0][:-1]) for finding in findings}
        wanted = {n for n, pair in enumerate(pairs) if pair["label"] == sought}
        wrong = {n for n in found if pairs[n]["label"] not in right}
        precision, recall = share(len(found - wrong), len(found)), share(len(found & wanted), len(wanted))
        print(f"  {name:24} precision {precision:16} recall {recall}")
        for what, numbers in [("wrong", wrong), ("missed", wanted - found)] if misses else []:
            for n in sorted(numbers):
                print(f"      {what} ({pairs[n]['label']}): {pairs[n]['a']} | {pairs[n]['b']}")


def share(part, whole):
    return f"{part / whole:.2f} ({part}/{whole})" if whole else "none"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, default=sorted(Path(__file__).parent.glob("data/pairs-*.jsonl")))
    parser.add_argument("--misses", action="store_true", help="list the pairs that a detector got wrong")
    parser.add_argument("--embedder", default=DEFAULT_EMBEDDER)
    parser.add_argument("--entailer", default=DEFAULT_ENTAILER)
    options = parser.parse_args()
    judge = Judge(options.embedder, options.entailer, Memo()) if Judge.available() else None
    for file in options.files:
        measure(file, judge, options.misses)
