"""Time and memory of each review that needs no model, on generated conclusions of several shapes.

    python benchmarks/review_speed.py [--rows 100000] [SHAPE ...]

Each review runs in a process of its own, whose peak memory includes the rows. Times are CPU seconds.
"""

import argparse
import itertools
import random
import resource
import time
from concurrent.futures import ProcessPoolExecutor

from inspector.model import Conclusion, Peer, stamp
from inspector.service.detect.contradictions import contradictions
from inspector.service.detect.duplicates import duplicates
from inspector.service.detect.noise import noise
from inspector.service.detect.peers import split_peers

WORDS = ["".join(parts) for parts in itertools.product("bdfgklmnprtv", "aeiou", "bdgklmnrt", "aiou", "klmnprt")]
TEMPLATES = [
    "Mira likes {} {} with {} on the {}.",
    "Mira said that she is working on a {} for the {} of her {} {}.",
    "Mira's {} {} is {n} {}.",
    "Mira does not use {} for {} {}.",
    "Mira visited the {} in {} with her {} and bought a {} there in {n}.",
    "The {} of Mira's {} has a {} that she wants to {} before the {} gets to its {}.",
]


def fact(rng, vocabulary):
    return rng.choice(TEMPLATES).format(*rng.choices(vocabulary, k=6), n=rng.randrange(3000))


SHAPES = {
    "varied": lambda n, rng: fact(rng, WORDS),
    "throwaway": lambda n, rng: f"Mira is asking about step {n}" if n % 3 else fact(rng, WORDS),
    "identical": lambda n, rng: "Mira likes green tea." if n % 2 else fact(rng, WORDS),
    "few-words": lambda n, rng: fact(rng, WORDS[:12]),
    "same-words": lambda n, rng: "Mira likes " + " ".join(rng.sample(WORDS[:10], 10)),
    "one-slot": lambda n, rng: f"Mira lives in {rng.choice(WORDS).title()}{rng.choice(WORDS)}.",
}
REVIEWS = {
    "duplicates": duplicates,
    "noise": noise,
    "contradictions": contradictions,
    "peers": lambda rows: split_peers([Peer("mira"), Peer("1001")], [], rows, {}),
}


def run(shape, review, size):
    rng = random.Random(1)
    rows = [Conclusion(f"c{n}", "mira", "mira", SHAPES[shape](n, rng), created_at=stamp()) for n in range(size)]
    start = time.process_time()
    found = sum(1 for _ in REVIEWS[review](rows))
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shapes", nargs="*", choices=SHAPES)
    parser.add_argument("--rows", type=int, default=100_000)
    options = parser.parse_args()
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for shape, review in itertools.product(options.shapes or SHAPES, REVIEWS):
            took, megabytes, found = pool.submit(run, shape, review, options.rows).result()
            print(f"{shape:11} {review:15} {took:6.1f} s {megabytes:6.0f} MB {found:8,} findings", flush=True)
