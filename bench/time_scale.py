"""How the time grows with the images, and falls with the workers and the shares."""

from measure import Failed, Sample, Table, duration, goal, median, memory, slow_section
from rig import Rig
from time_races import WORKLOADS, YALEB


def shape(sample: Sample) -> str:
    return "{images:,} of {width}x{height} in {classes:,} classes".format(**sample.output["dataset"])


@slow_section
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


@slow_section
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


@slow_section
def people(rig: Rig) -> None:
    """Each job runs once. The largest leaves 20 GB of features in its cache, until it ends."""
    table = Table("Many people, over five folds.", "job", "images", "time", "peak memory", "against", "ratio", "target")
    for name, line, against, other, target in [
        ("the default", "@people-10k", "`--fit lda`", "@people-10k --fit lda", 4),
        ("`--recipe best`", "@people-20k --recipe best --memory 4GiB", "a tenth of them", "@people-2k --recipe best --memory 4GiB", 12),
    ]:
        with table.row(name) as cells:
            base, sample = (rig.fresh(f"run {job}")() for job in (other, line))
            ratio = sample.seconds / base.seconds
            cells += [shape(sample), duration(sample.seconds), memory(sample), f"{against}: {duration(base.seconds)}"]
            cells += [f"{ratio:.1f}x", goal(f"{target}x", ratio <= target)]


@slow_section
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


@slow_section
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
