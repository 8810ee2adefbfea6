"""Verification of many listed pairs, whose cost must follow the pairs and not the images times the people."""

import random
import shlex
import sys
from functools import partial
from pathlib import Path

from measure import HERE, Failed, Table, duration, execute, goal, memory, section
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


@section
def templates(rig: Rig) -> None:
    caption = "Eight million pairs of templates, in the sizes of IJB-B, beside the rival. Only runpipe writes every pair's score."
    rows = 10_000 if rig.quick else 227_630
    race_rates(rig, caption, "templates", rows, 0.5, "--template template:media=media --split pairs:path=LISTING")


@section
def allpairs(rig: Rig) -> None:
    caption = "Every pair of 50,000 embeddings, beside the rival, whose float32 scores may put a few pairs on the other side."
    race_rates(rig, caption, "all-pairs", 5_000 if rig.quick else 50_000, 2, "--split allpairs")


def race_rates(rig: Rig, caption: str, job: str, rows: int, target: float, protocol: str) -> None:
    table = Table(caption, "job", "rival", "runpipe", "ratio", "target", "peak memory", "answers")
    with table.row(job) as cells:
        script = [sys.executable, "-B", str(HERE / "people.py")]
        folder = rig.generated(f"people-{rows}", lambda out: execute([*script, out, str(rows)], rig.scratch))
        data, listing = (shlex.quote(str(folder / name)) for name in ("people.arrow", "pairs.csv"))
        flags = f"--fit cosine --false-accept 1e-3,1e-4,1e-5,1e-6 {protocol.replace('LISTING', listing)}"
        rival, ours = rig.beside(rig.rival(f"{job} {data}"), rig.fresh(f"run {data} {flags} --keep-duplicates"))
        rates = sorted(ours.output["results"][0]["rates"], key=lambda rate: -rate["at"])
        # A quick run has too few impostors for the strictest rates.
        gap = max(abs(round(a["true_accept"] * b["tested"]) - b["correct"]) for a, b in zip(rates, rival.output["results"], strict=False))
        if gap > max(1, rates[0]["genuine"] // 500_000):
            raise Failed(f"the true accepts differ by {gap}")
        ratio = rival.seconds / ours.seconds
        cells += [duration(rival.seconds), duration(ours.seconds), f"{ratio:.2f}x", goal(f"{target}x", ratio >= target), memory(ours)]
        cells.append(f"within {gap}" if gap else "the same")
