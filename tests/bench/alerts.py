"""How soon `bias` is raised against crooked wheels and dice, and how often against fair ones.

python -m tests.bench.alerts
"""

import argparse
from random import Random
from statistics import median

from bryony_domain.edge.bias import Bias

DRAWS_BETWEEN_LOOKS = 30


def one_face_at(chance, faces):
    return [chance] + [(1 - chance) / (faces - 1)] * (faces - 1)


# What is thrown, the weights of its faces, how many are thrown at once, and the fair throws that came before.
CASES = [
    ("wheel, one pocket at 1/25", one_face_at(1 / 25, 37), 1, 0),
    ("the same, after 111,000 fair spins", one_face_at(1 / 25, 37), 1, 111_000),
    ("one die, a face at 0.144", one_face_at(0.144, 6), 1, 0),
    ("two such dice", one_face_at(0.144, 6), 2, 0),
    ("three such dice", one_face_at(0.144, 6), 3, 0),
    ("three dice, one of them such", one_face_at((0.144 + 2 / 6) / 3, 6), 3, 0),
    ("fair wheel", [1] * 37, 1, 0),
    ("three fair dice", [1] * 6, 3, 0),
]


def throws_until_flagged(weights, together, fair_before, seed, throws):
    random, faces = Random(seed), len(weights)
    bias = Bias(tuple(range(faces)), [fair_before // faces] * faces)
    for drawn in range(DRAWS_BETWEEN_LOOKS, throws * together + 1, DRAWS_BETWEEN_LOOKS):
        bias.count(random.choices(bias.faces, weights, k=DRAWS_BETWEEN_LOOKS), "now")
        if bias.since:
            return drawn // together
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1_000)
    parser.add_argument("--throws", type=int, default=10_000)
    asked = parser.parse_args()
    for name, *case in CASES:
        found = [throws for seed in range(asked.runs) if (throws := throws_until_flagged(*case, seed, asked.throws))]
        soon = f", half of them by throw {median(found):,.0f}" if found else ""
        print(f"{name}: {len(found):,} of {asked.runs:,} flagged{soon}", flush=True)


if __name__ == "__main__":
    main()
