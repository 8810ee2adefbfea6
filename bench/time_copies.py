"""What the search for copies adds to a run."""

from measure import Table, duration, goal, section
from rig import Rig
from time_races import LFW, YALEB


@section
def copies(rig: Rig) -> None:
    table = Table("A cold run, with and without the search for copies.", "dataset", "`--keep-duplicates`", "default", "added", "goal")
    for name, data in [
        ("ORL", "@orl"),
        ("Yale B", YALEB),
        ("LFW", LFW),
        ("Fashion-MNIST", "@fashion --fit lda:rule=mean"),
        ("100,000 drawn faces", "@100k --fit lda:rule=mean"),
    ]:
        with table.row(name) as cells:
            kept, searched = rig.beside(rig.fresh(f"run {data} --keep-duplicates"), rig.fresh(f"run {data}"))
            added = searched.seconds / kept.seconds - 1
            cells += [duration(kept.seconds), duration(searched.seconds), f"{added:.0%}", goal("15%", added <= 0.15)]
