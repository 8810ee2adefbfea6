"""The baselines that reviewers ask for, beside their NumPy versions."""

import sys
from pathlib import Path

from measure import Table, duration, goal, section
from rig import Rig, compare
from time_races import YALEB


@section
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
