"""How often an honest night of 100 guests raises an exception other than large cash.

python -m tests.bench.honest_nights --nights 1000
"""

import argparse
import sys
from collections import Counter
from multiprocessing import Pool

from tests.domain.exceptions.honest import HonestHouse, beyond_large_cash

NIGHTS_A_HOUSE = 20
ALLOWED = 0.01


def nights_of(seed):
    """Every other house has the recommended controls on."""
    house = HonestHouse(seed, controls=seed % 2)
    return [house.night() for _ in range(NIGHTS_A_HOUSE)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0, help="of the first house")
    asked = parser.parse_args()
    with Pool() as pool:
        seeds = range(asked.seed, asked.seed + max(asked.nights // NIGHTS_A_HOUSE, 1))
        nights = [night for house in pool.map(nights_of, seeds, chunksize=1) for night in house]
    raised = [set(kinds) for night in nights if (kinds := beyond_large_cash(night))]
    cash = sum(any(sign.kind == "large_cash" for sign in row.signs) for night in nights for row in night)
    print(
        f"{len(raised)} of {len(nights):,} honest nights raised an exception: {dict(sum(map(Counter, raised), Counter()))}"
    )
    print(f"Large cash: {cash / len(nights):.1f} rows a night")
    sys.exit(len(raised) > ALLOWED * len(nights))


if __name__ == "__main__":
    main()
