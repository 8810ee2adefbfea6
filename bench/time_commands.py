"""The other commands and methods, and the Go API."""

from measure import Failed, Table, duration, goal, memory, section, slow_section
from rig import Rig, compare
from time_races import LFW, WORKLOADS, YALEB


@section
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


@slow_section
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
                job = rig.fresh(f"run {data} {flags} --keep-duplicates")
                ours, *peers = rig.beside(job, *[rig.peer(f"{data} {flags}")] * in_peer)
                cells += [duration(ours.seconds), memory(ours)]
                for peer in peers:
                    cells += [duration(peer.seconds), f"{peer.seconds / ours.seconds:.1f}x", compare(ours, peer)]


@section
def api(rig: Rig) -> None:
    table = Table("A Go program that calls `pipeline.Run`, beside the command.", "workload", "command", "Go API", "its peak memory")
    for name in ("default", "sweep", "yaleb-lda", "fashion-lda"):
        with table.row(name) as cells, rig.folder() as kept:
            line = f"run {WORKLOADS[name][1]}"
            command, program = rig.beside(rig.fresh(line), rig.through_api(line, kept))
            if command.output["results"] != program.output["results"]:
                raise Failed("the results differ")
            cells += [duration(command.seconds), duration(program.seconds), memory(program)]


@slow_section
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
