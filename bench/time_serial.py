"""How much of each large job only one core can do."""

from measure import Table, duration, goal, section
from rig import Rig
from time_races import LARGE_JOBS


@section
def serial(rig: Rig) -> None:
    """If a share s of the work C is serial, two workers take W = sC + (1 - s)C / 2. So s = 2W / C - 1."""
    caption = "The share of the work during which one of two workers was idle. Starting the process and waiting for the disk count too."
    table = Table(caption, "job", "time", "CPU time", "serial", "target")
    for name, (_, line) in LARGE_JOBS.items():
        with table.row(name) as cells:
            sample = rig.cold(f"run {line} --keep-duplicates --workers 2")
            share = 2 * sample.seconds / sample.cpu_seconds - 1
            cells += [duration(sample.seconds), duration(sample.cpu_seconds), f"{share:.1%}", goal("2%", share < 0.02)]
