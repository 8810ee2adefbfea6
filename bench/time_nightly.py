"""What a dataset that changes costs in time and disk, and how well the memory budget is kept."""

import shutil
from collections.abc import Callable
from pathlib import Path

from measure import Table, duration, goal, memory, section, slow_section
from rig import Rig, size_of

MIB = 2**20


def mebibytes(size: int) -> str:
    return f"{size / MIB:,.1f} MiB"


def images_of(dataset: Path) -> list[Path]:
    return sorted(path for path in dataset.glob("*/*") if path.is_file())


def relabel(dataset: Path, night: int) -> None:
    """Move one image to the next person."""
    people = sorted(path for path in dataset.iterdir() if path.is_dir())
    image = min(people[night].iterdir())
    image.rename(people[night + 1] / f"moved-{image.name}")


def hold_back(dataset: Path, aside: Path, percent: int) -> Callable[[], None]:
    """Take some of the images out of a dataset. Each call of the result gives it back 1% of them."""
    images = images_of(dataset)
    taken = images[:: 100 // percent]
    aside.mkdir()
    for i, image in enumerate(taken):
        image.rename(aside / str(i))
    turns = iter(range(percent))

    def give_back() -> None:
        for i in range(next(turns, len(taken)), len(taken), percent):
            (aside / str(i)).rename(taken[i])

    return give_back


@section
def nightly(rig: Rig) -> None:
    caption = "`--recipe best` on LFW, 10 or more a person, as the dataset changes. An image has two rows of features."
    table = Table(caption, "change", "time", "against the first", "images decoded", "rows of features", "cache grows by")
    with table.row("none: an empty cache") as cells, rig.folder() as folder:
        faces, cache = folder / "faces", folder / "artifacts" / "cache-v1"
        shutil.copytree(rig.dataset("lfw10"), faces)
        add_images = hold_back(faces, folder / "aside", 1)
        seconds = []
        for name, change in [
            ("none: an empty cache", None),
            ("one label fixed", lambda: relabel(faces, 0)),
            ("1% more images", add_images),
        ]:
            if change:
                table.print(*cells)
                cells[:] = [name]
                change()
            before, sample = size_of(cache), rig.once("run faces --recipe best", folder)
            seconds.append(sample.seconds)
            cells += [duration(sample.seconds), f"{sample.seconds / seconds[0]:.0%}"]
            cells += [f"{sample.output['stages'][stage]['computed']:,}" for stage in ("load", "project")]
            cells.append(mebibytes(size_of(cache) - before))

    caption = "The cache over a month, if each night fixes a label, and the first 25 each add four images."
    table = Table(caption, "flags, on ORL", "first night", "last night", "ratio")
    for flags in ("", "--recipe best"):
        with table.row(f"`{flags}`" if flags else "none") as cells, rig.folder() as folder:
            faces, sizes = folder / "faces", []
            shutil.copytree(rig.dataset("orl"), faces)
            add_images = hold_back(faces, folder / "aside", 25)
            for night in range(4 if rig.quick else 30):
                rig.once(f"run faces {flags} --out out", folder)
                sizes.append(size_of(folder / "artifacts"))
                add_images()
                relabel(faces, night)
            cells += [mebibytes(sizes[0]), mebibytes(sizes[-1]), f"{sizes[-1] / sizes[0]:.1f}x"]


@section
def disk(rig: Rig) -> None:
    table = Table("What a run on an empty cache writes, results included.", "run", "input", "written", "target")
    for line, most_mib, most_times in [
        ("run @orl", None, None),
        ("run @orl --project pca:dims=1..300 --fit nearest", 100, None),
        ("run @fashion --fit lda:rule=mean", None, None),
        ("run @embeddings-100k --fit nearest:rule=mean:metric=cosine", None, 1.5),
    ]:
        with table.row(f"`{line.replace('@', '')}`") as cells:
            given, written = size_of(Path(rig.arguments(line)[1])), rig.fresh(line)().written_bytes
            cells += [mebibytes(given), mebibytes(written)]
            if most_mib:
                cells.append(goal(f"{most_mib} MiB", written <= most_mib * MIB))
            if most_times:
                cells.append(goal(f"{most_times} times the input", written <= most_times * given))


@slow_section
def budget(rig: Rig) -> None:
    table = Table("`--recipe best` on drawn faces of 500 people, over one fold.", "images", "time", "peak memory", "target", "written")
    for each in (10, 100):
        people = 5 if rig.quick else 500
        with table.row(f"{people * each:,}") as cells:
            data = rig.generated(f"best-{people}x{each}", lambda out: rig.draw(out, people, each, "64x80", False))  # noqa: B023
            sample = rig.fresh(f"run {data} --recipe best --split first:train={each * 4 // 5} --memory 4GiB")()
            cells += [duration(sample.seconds), memory(sample), goal("4 GiB", sample.peak_bytes <= 4096 * MIB)]
            cells.append(mebibytes(sample.written_bytes))
