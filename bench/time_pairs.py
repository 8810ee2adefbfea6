"""Verification of many listed pairs, whose cost must follow the pairs and not the images times the people."""

import random
from functools import partial
from pathlib import Path

from measure import Failed, Table, duration, goal, memory, section
from rig import EMBEDDINGS, Rig

DATASET = "embeddings-100k"
MOST_SECONDS, MOST_BYTES = 5, 2**30


def write_pairs(out: Path, count: int, people: int, each: int, folds: int) -> None:
    """Half the pairs are genuine. With folds, each has people of its own; without, anybody may meet anybody."""
    draw, in_fold = random.Random(1), people // max(folds, 1)
    with out.open("w") as file:
        print("path1,path2,same" + ",fold" * bool(folds), file=file)
        for i in range(count):
            fold, same = i * folds // count, i % 2
            first, second = (fold * in_fold + person for person in draw.sample(range(in_fold), 2))
            a, b = draw.sample(range(each), 2)
            print(f"{first * each + a},{(first if same else second) * each + b},{same}" + f",{fold}" * bool(folds), file=file)


@section
def pairs(rig: Rig) -> None:
    table = Table("A million pairs over 100,000 rows of 512, on an empty cache.", "list", "time", "peak memory", "target", "accuracy")
    people, each, _ = EMBEDDINGS[DATASET]
    count, people = (10_000, people // 100) if rig.quick else (1_000_000, people)
    for name, folds in (("ten folds", 10), ("no folds", 0)):
        with table.row(name) as cells:
            listing = rig.generated(f"pairs-{count}-{folds}.csv", partial(write_pairs, count=count, people=people, each=each, folds=folds))
            sample = rig.cold(f"run @{DATASET} --fit nearest:metric=cosine --split pairs:path={listing}")
            if (tested := sample.output["results"][0]["tested"]) != count:
                raise Failed(f"it tested {tested} pairs of {count}")
            met = sample.seconds < MOST_SECONDS and sample.peak_bytes < MOST_BYTES
            cells += [duration(sample.seconds), memory(sample), goal(f"{MOST_SECONDS} s, 1 GiB", met), f"{sample.accuracy:.1%}"]
