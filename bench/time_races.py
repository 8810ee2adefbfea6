"""The two races. Both rivals score every test image, so runpipe is told to keep the duplicates too."""

import statistics
from typing import NamedTuple

from measure import Failed, Table, duration, goal, memory, section
from rig import EMBEDDINGS, Rig, compare, size_of

YALEB = "@yaleb --exclude '*Ambient*'"
LFW = "@lfw10 --crop 94x125+78+70"

# name: (the ratio to reach, the arguments)
WORKLOADS = {
    "default": (25, "@orl"),
    "sweep": (2.5, "@orl --project meansvd:k=3..12 --fit lda:dims=1..39 --split kfold:n=10"),
    "loo": (3, "@orl --fit lda --split loo"),
    "flmc-sizes": (30, "@orl --split first:train=5 --size 92x112,46x56,23x28,12x14,6x7 --project pixels --fit flmc:eta=0,0.1,1,10"),
    "yaleb-lda": (3, f"{YALEB} --project meansvd:k=24 --fit lda"),
    "yaleb-pca": (2, f"{YALEB} --project pca:dims=500 --fit lda"),
    "yaleb-svm": (3, f"{YALEB} --project pixels --fit svm --fit svm:kernel=rbf:gamma=0.0001:cost=100"),
    "yaleb-flmc": (5, f"{YALEB} --project pixels --fit flmc"),
    "lfw-jpeg": (2, f"{LFW} --project meansvd:k=20 --fit lda"),
    "fashion-lda": (4, "@fashion --project meansvd:k=14 --fit lda"),
    "fashion-flmc": (5, "@fashion --project meansvd:k=10 --fit flmc"),
}

COSINE = "nearest:metric=cosine"

# The same for the jobs of rival.py, which knows them by name.
LARGE_JOBS = {
    "jpeg": (0.8, f"{LFW} --project meansvd:k=20 --fit lda"),
    "fashion": (1.4, "@fashion --project meansvd:k=14 --fit lda"),
    "many-faces": (4, "@100k --fit lda"),
    "embeddings-sample": (2, f"@embeddings-40k --fit {COSINE}"),
    "embeddings-mean": (2, f"@embeddings-100k --fit {COSINE}:rule=mean"),
    "embeddings-lda": (2, "@embeddings-100k --fit lda:metric=cosine:rule=mean"),
    "pca-sweep": (0.7, "@orl --size 32x32 --project pca:dims=1..199 --fit nearest --split random:train=5:repeats=50"),
}


@section
def race(rig: Rig) -> None:
    caption = "runpipe's whole process on an empty cache, beside the peer's working time without Python's start-up."
    table, ratios = Table(caption, "workload", "peer", "runpipe", "ratio", "target", "peak memory", "answers", "rounds"), []
    for name, (target, line) in WORKLOADS.items():
        with table.row(name) as cells:
            tall = name == "fashion-flmc" and not rig.quick  # libsvm would take many minutes
            peer, ours = rig.beside(rig.peer(line + " --liblinear" * tall), rig.fresh(f"run {line} --keep-duplicates"))
            answers, ratio = compare(ours, peer), peer.seconds / ours.seconds
            cells += [duration(peer.seconds), duration(ours.seconds), f"{ratio:.1f}x", goal(f"{target}x", ratio >= target)]
            cells += [memory(ours), answers, ours.rounds]
            ratios.append(ratio)
    if ratios:
        table.print(f"geometric mean of {len(ratios)}", "", "", f"{statistics.geometric_mean(ratios):.1f}x")


# The rival's jobs on embeddings, with runpipe's fit for each.
FITS = {"sample": COSINE, "mean": f"{COSINE}:rule=mean", "lda": "lda:metric=cosine:rule=mean", "lda-sample": "lda"}
SHAPES = {"narrow": ["sample", "lda"], "wide": ["sample", "lda"], "deep": ["mean", "lda"], "few": ["lda-sample"]}


class Job(NamedTuple):
    title: str
    rival: str  # its name in rival.py
    target: float
    line: str


@section
def large(rig: Rig) -> None:
    jobs = [Job(name, name, target, line) for name, (target, line) in LARGE_JOBS.items()]
    race_rival(rig, "The same beside the rival, which works in float32 and finds only the top candidate.", jobs)


@section
def shapes(rig: Rig) -> None:
    def job(data: str, kind: str) -> Job:
        shape = " x ".join(f"{n:,}" for n in EMBEDDINGS[data])
        return Job(f"{shape}, `{FITS[kind]}`", f"embeddings-{kind}", 2, f"@{data} --fit {FITS[kind]}")

    jobs = [job(data, kind) for data, kinds in SHAPES.items() for kind in kinds]
    race_rival(rig, "The same on embeddings of other shapes: people x rows of each x columns.", jobs)


def race_rival(rig: Rig, caption: str, jobs: list[Job]) -> None:
    table, ratios = Table(caption, "job", "rival", "runpipe", "ratio", "target", "written", "of the input", "peak memory", "answers"), []
    for title, name, target, line in jobs:
        with table.row(title) as cells:
            data = line.split()[0]
            rival, ours = rig.beside(rig.rival(f"{name} {data}"), rig.fresh(f"run {line} --keep-duplicates"))
            pairs = list(zip(ours.output["results"], rival.output["results"], strict=True))
            gap, tested = max(abs(a["correct"] - b["correct"]) for a, b in pairs), pairs[0][0]["tested"]
            if gap > tested / 200 or any(a["tested"] != b["tested"] for a, b in pairs):
                raise Failed(f"the answers differ by {gap} of {tested}")
            ratio = rival.seconds / ours.seconds
            cells += [duration(rival.seconds), duration(ours.seconds), f"{ratio:.2f}x", goal(f"{target}x", ratio >= target)]
            cells += [f"{ours.written_bytes / 2**20:,.0f} MiB", f"{ours.written_bytes / size_of(rig.dataset(data[1:])):.2f}x", memory(ours)]
            cells.append(f"within {gap} of {tested:,}" if gap else "the same")
            ratios.append(ratio)
    if ratios:
        table.print(f"geometric mean of {len(ratios)}", "", "", f"{statistics.geometric_mean(ratios):.2f}x")
