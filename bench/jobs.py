"""The sections that time the program. Each function prints its tables."""

import statistics

from measure import Failed, Sample, Table, duration, goal, median, memory
from rig import Rig, compare

YALEB = "@yaleb --exclude '*Ambient*'"
LFW = "@lfw10 --crop 94x125+78+70"

# name: (the ratio to reach, the arguments)
WORKLOADS = {
    "default": (30, "@orl"),
    "sweep": (3, "@orl --project meansvd:k=3..12 --fit lda:dims=1..39 --split kfold:n=10"),
    "loo": (4, "@orl --fit lda --split loo"),
    "flmc-sizes": (30, "@orl --split first:train=5 --size 92x112,46x56,23x28,12x14,6x7 --project pixels --fit flmc:eta=0,0.1,1,10"),
    "yaleb-lda": (3, f"{YALEB} --project meansvd:k=24 --fit lda"),
    "yaleb-pca": (2, f"{YALEB} --project pca:dims=500 --fit lda"),
    "yaleb-svm": (3, f"{YALEB} --project pixels --fit svm --fit svm:kernel=rbf:gamma=0.0001:cost=100"),
    "yaleb-flmc": (5, f"{YALEB} --project pixels --fit flmc"),
    "lfw-jpeg": (2, f"{LFW} --project meansvd:k=20 --fit lda"),
    "fashion-lda": (4, "@fashion --project meansvd:k=14 --fit lda"),
    "fashion-flmc": (5, "@fashion --project meansvd:k=10 --fit flmc"),
}


def race(rig: Rig) -> None:
    caption = "runpipe's whole process on an empty cache, beside the peer's working time without Python's start-up."
    table, ratios = Table(caption, "workload", "peer", "runpipe", "ratio", "target", "peak memory", "answers", "rounds"), []
    for name, (target, line) in WORKLOADS.items():
        with table.row(name) as cells:
            tall = name == "fashion-flmc" and not rig.quick  # libsvm would take many minutes
            peer, ours = rig.beside(rig.peer(line + " --liblinear" * tall), rig.fresh(f"run {line}"))
            answers, ratio = compare(ours, peer), peer.seconds / ours.seconds
            cells += [duration(peer.seconds), duration(ours.seconds), f"{ratio:.1f}x", goal(f"{target}x", ratio >= target)]
            cells += [memory(ours), answers, ours.rounds]
            ratios.append(ratio)
    if ratios:
        table.print(f"geometric mean of {len(ratios)}", "", "", f"{statistics.geometric_mean(ratios):.1f}x")


def repeat(rig: Rig) -> None:
    table = Table("A second command, with nothing changed.", "job", "time", "peak memory", "rounds")
    for name, line, before in [
        ("`run`, ORL", "run @orl", "run @orl"),
        ("`run`, Fashion-MNIST's files", "run @fashion --fit lda:rule=mean", "run @fashion --fit lda:rule=mean"),
        ("`predict`, one ORL image", "predict model @orl/s1/1.pgm", "train @orl --to model"),
    ]:
        with table.row(name) as cells:
            sample = rig.warm(line, before)
            if line == before and sample.computed():
                raise Failed(f"it computed {sample.computed()} steps again")
            cells += [duration(sample.seconds), memory(sample), sample.rounds]


def wide(rig: Rig) -> None:
    table = Table("Commands, on an empty cache unless they work on one.", "command", "dataset", "time", "peak memory")
    filled = "run DATA --project meansvd:k=3..10 --fit lda:rule=mean"
    for name, line, before in [
        ("`inspect`", "inspect DATA", ""),
        *((f"`export` to .{to}", f"export DATA --project meansvd:k=14 --to f.{to}", "") for to in ("arrow", "parquet", "csv", "npy")),
        ("`export --scores`", "export DATA --fit lda:rule=mean --scores --to f.arrow", ""),
        ("`train`", "train DATA --to model", ""),
        ("`predict`, every image", "predict model DATA", "train DATA --to model"),
        ("`cache ls`", "cache ls", filled),
        ("`cache verify`", "cache verify", filled),
        ("`cache gc`, removing all", "cache gc --max-size 1B", filled),
    ]:
        timer = rig.warm if before and "gc" not in line else rig.cold
        for dataset, data in (("ORL", "@orl"), ("Fashion-MNIST", "@fashion")):
            with table.row(name) as cells:
                cells.append(dataset)
                sample = timer(line.replace("DATA", data), before.replace("DATA", data))
                cells += [duration(sample.seconds), memory(sample)]
    with table.row("`reproduce`") as cells:
        sample = rig.cold("reproduce @orl")
        cells += ["ORL", duration(sample.seconds), memory(sample)]

    table = Table("Other methods, over five folds.", "flags of `run`", "dataset", "runpipe", "peak memory", "peer", "ratio", "answers")
    for flags, in_peer in [
        ("--project meansvd:k=12 --fit msd", True),
        ("--project singular:k=30 --fit nearest", True),
        ("--project meansvd:k=9 --fit flmc:multi=ovr", True),
        ("--project meansvd:k=9 --fit flmc:multi=dag", True),
        ("--project meansvd:k=6..12 --fit lda:shrink=0.1,auto --select", False),
        ("--recipe best", False),
    ]:
        for dataset, data in (("ORL", "@orl"), ("Yale B", YALEB)):
            with table.row(f"`{flags}`") as cells:
                cells.append(dataset)
                ours, *peers = rig.beside(rig.fresh(f"run {data} {flags}"), *[rig.peer(f"{data} {flags}")] * in_peer)
                cells += [duration(ours.seconds), memory(ours)]
                for peer in peers:
                    cells += [duration(peer.seconds), f"{peer.seconds / ours.seconds:.1f}x", compare(ours, peer)]


def api(rig: Rig) -> None:
    table = Table("A Go program that calls `pipeline.Run`, beside the command.", "workload", "command", "Go API", "its peak memory")
    for name in ("default", "sweep", "yaleb-lda", "fashion-lda"):
        with table.row(name) as cells, rig.folder() as kept:
            line = f"run {WORKLOADS[name][1]}"
            command, program = rig.beside(rig.fresh(line), rig.through_api(line, kept))
            if command.output["results"] != program.output["results"]:
                raise Failed("the results differ")
            cells += [duration(command.seconds), duration(program.seconds), memory(program)]


def shape(sample: Sample) -> str:
    return "{images:,} of {width}x{height} in {classes:,} classes".format(**sample.output["dataset"])


def scale(rig: Rig) -> None:
    table = Table("Large runs, over five folds.", "flags", "images", "time", "peak memory", "accuracy", "target")
    unlimited = float("inf")
    for data, flags, most_seconds, most_gib in [
        ("@200k", "--fit lda --memory 2GiB", unlimited, 2),
        ("@1m", "--fit lda:rule=mean --memory 2GiB", unlimited, 2),
        ("@1m", "--fit lda --memory 2GiB", unlimited, 2),
        ("@uneven", "", 90, 4),
        ("@fashion", "--project meansvd:k=10 --fit svm:cost=100", 60, unlimited),
    ]:
        with table.row(f"`{flags}`" if flags else "none") as cells:
            sample = rig.cold(f"run {data} {flags}")
            limits = [(sample.seconds, most_seconds, "s"), (sample.peak_bytes / 2**30, most_gib, "GiB")]
            cells += [shape(sample), duration(sample.seconds), memory(sample)]
            cells.append(", ".join(f"{result['accuracy']:.1%}" for result in sample.output["results"]))
            cells.append("; ".join(goal(f"{most} {unit}", used < most) for used, most, unit in limits if most != unlimited))


def growth(rig: Rig) -> None:
    caption = "Ten times the images of 32x32, read from the disk. `train` is load, project and fit; `run` adds the neighbour search."
    table = Table(caption, "command", "fewer", "ten times as many", "ratio", "target", "ratio of user CPU time")
    for line, fewer, more, target in [
        ("train @{} --to model", "10k", "100k", 12),
        ("train @{} --to model", "100k", "1m", 12),
        ("run @{} --fit lda", "10k", "100k", None),
    ]:
        with table.row(f"`{line.split()[0]}`, {fewer} to {more}") as cells:
            small, large = (median(rig.from_disk(line.format(data), data), rig.rounds) for data in (fewer, more))
            ratio = large.seconds / small.seconds
            cells += [f"{duration(sample.seconds)}, {memory(sample)}" for sample in (small, large)]
            cells += [f"{ratio:.1f}x", goal(f"{target}x", ratio <= target) if target else ""]
            cells.append(f"{large.user_seconds / small.user_seconds:.1f}x")


def workers(rig: Rig) -> None:
    table = Table("Two workers against one, with the same results.", "workload", "folds", "one", "two", "ratio", "target")
    most_of_fashion = 70 if rig.quick else 5600
    for name, train in {"yaleb-pca": 55, "yaleb-flmc": 50, "fashion-lda": most_of_fashion, "fashion-flmc": most_of_fashion}.items():
        for folds, split in ((5, "kfold:n=5"), (1, f"first:train={train}")):
            with table.row(name) as cells:
                one, two = rig.beside(*(rig.fresh(f"run {WORKLOADS[name][1]} --split {split} --workers {n}") for n in (1, 2)))
                if one.output["results"] != two.output["results"]:
                    raise Failed("the results depend on the workers")
                ratio = one.seconds / two.seconds
                cells += [folds, duration(one.seconds), duration(two.seconds), f"{ratio:.2f}x", goal("1.7x", ratio >= 1.7)]


def shares(rig: Rig) -> None:
    for repeats in (1, 4):  # a share has a fixed cost, which weighs less in a longer grid
        fits = "--fit lda --fit msd --fit flmc:eta=0.1,1"
        share_out(rig, f"--project meansvd:k=5..{6 if rig.quick else 16} {fits} --split kfold:n=8:repeats={repeats}")


def share_out(rig: Rig, grid: str) -> None:
    line = f"run {YALEB} {grid}"
    load = f"run {YALEB} --project meansvd:k=1 --fit nearest --split first:train=1"  # it has only the pixels in common with the grid
    caption = f"CPU time of `{grid}` on Yale B, after the load. The shares run one after another, and a last run gathers them."
    table, whole = Table(caption, "processes", "summed", "longest", "gathering", "all, against one process"), None
    with table.row("1") as cells:
        whole = rig.cold(line, load)
        cells.append(duration(whole.cpu_seconds))
    if whole is None:
        return
    for count in (2, 16):
        with table.row(str(count)) as cells, rig.folder() as folder:
            rig.once(load, folder)
            parts = [rig.once(f"{line} --shard {i}/{count}", folder) for i in range(count)]
            last, times = rig.once(line, folder), [part.cpu_seconds for part in parts]
            if any(part.output["stages"]["load"]["computed"] for part in parts):
                raise Failed("a share loaded images again")
            if last.computed() or last.output["results"] != whole.output["results"]:
                raise Failed("the shares do not add up to the run")
            cells += [duration(seconds) for seconds in (sum(times), max(times), last.cpu_seconds)]
            cells.append(f"{(sum(times) + last.cpu_seconds) / whole.cpu_seconds:.2f}x")


def recipe(rig: Rig) -> None:
    table = Table("`--recipe best`, on an empty cache.", "dataset", "split", "accuracy", "target", "time", "target")
    for name, data, split, least_percent, most_seconds in [
        ("ORL", "@orl", "first:train=5", 99.0, None),
        ("ORL", "@orl", "random:train=5:repeats=10", 99.7, None),
        ("ORL", "@orl", "kfold:n=5", None, 1),
        ("Yale B", YALEB, "random:train=5:repeats=10", 99.2, None),
        ("LFW, 10 or more a person", LFW, "kfold:n=5", 95.0, 20),
    ]:
        with table.row(name) as cells:
            sample = rig.cold(f"run {data} --recipe best --split {split}")
            cells += [f"`{split}`", f"{sample.accuracy:.2%}"]
            cells.append(goal(f"{least_percent}%", round(100 * sample.accuracy, 9) >= least_percent) if least_percent else "")
            cells += [duration(sample.seconds), goal(f"{most_seconds} s", sample.seconds < most_seconds) if most_seconds else ""]
