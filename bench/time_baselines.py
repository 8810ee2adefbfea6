"""The baselines that reviewers ask for, beside their NumPy versions."""

import sys
from pathlib import Path

from measure import HERE, Missing, Table, duration, goal, section, slow_section
from rig import Rig, compare
from time_races import YALEB


@slow_section
def baselines(rig: Rig) -> None:
    table = Table("Baselines on Yale B at 48x54, over five folds.", "flags of `run`", "runpipe", "NumPy", "ratio", "target", "answers")
    for flags in [
        "--project 2dpca --fit nearest",
        "--project kpca:dims=150 --fit nearest",
        "--project lpp --fit nearest",
        "--project pixels --fit crc",
        "--project pixels --fit lrc",
        "--project pixels --fit nearest:metric=chi2",
    ]:
        with table.row(f"`{flags}`") as cells:
            line = f"{YALEB} --size 48x54 {flags}"
            ours, peer = rig.beside(rig.fresh(f"run {line} --keep-duplicates"), rig.script(Path(sys.executable), "baselines.py", line))
            ratio = peer.seconds / ours.seconds
            cells += [duration(ours.seconds), duration(peer.seconds), f"{ratio:.1f}x", goal("2x", ratio >= 2), compare(ours, peer)]


@section
def cai(rig: Rig) -> None:
    table = Table("The benchmark table of docs/papers.md, on an empty cache.", "job", "time", "target")
    with table.row("`study examples/cai.toml`") as cells, rig.folder() as folder:
        if not (rig.data / "cai").is_dir():
            raise Missing("no cai in the --data folder")
        seconds = rig.once(f"study {HERE.parent / 'examples/cai.toml'} --dataset {rig.data / 'cai/ORL_32x32.mat'}", folder).seconds
        cells += [duration(seconds), goal("10 s", seconds < 10)]
