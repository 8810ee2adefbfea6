"""The face finder beside OpenCV's Haar cascade, and the accuracy that alignment gives."""

import shlex
import subprocess
import sys
from pathlib import Path

from measure import HERE, Missing, Table, duration, execute, goal, memory, slow_section
from rig import Rig, copy_classes

SCENERY = Path("/usr/share/backgrounds")


def scenes(rig: Rig, width: int, people: int) -> str:
    """The folder of so many of LFW's people, pasted into scenes of that width."""
    if not any(SCENERY.rglob("*.jpg")):
        raise Missing(f"no scenery in {SCENERY}; Debian's lomiri-wallpapers-16.04 has some that the finder never saw")
    script = [sys.executable, "-B", str(HERE / "scenes.py"), str(rig.dataset("lfw-wild")), str(SCENERY)]
    script += [f"--width={width}", f"--people={people}"]
    return shlex.quote(str(rig.generated(f"scenes-{width}-{people}", lambda out: execute([*script, out], rig.scratch))))


def as_published(rig: Rig, people: int) -> str:
    photographs = rig.dataset("lfw-wild")
    return shlex.quote(str(rig.generated(f"lfw-wild-first-{people}", lambda out: copy_classes(photographs, out, people))))


@slow_section
def finder(rig: Rig) -> None:
    table = Table(
        "CPU time for one photograph. Finding is what `--align auto` adds to loading; the cascade's time leaves out decoding too.",
        *("photographs", "loading", "finding", "Haar cascade", "ratio", "target", "no face: runpipe", "cascade"),
    )
    for name, width, people in [("250x250", 0, 300), ("800x600", 800, 30), ("4000x3000", 4000, 4)]:
        with table.row(name) as cells:
            people = 2 if rig.quick else people
            folder = scenes(rig, width, people) if width else as_published(rig, people)
            if subprocess.run([rig.rival_python, "-c", "import cv2"], capture_output=True).returncode:
                raise Missing("the --rival-python lacks OpenCV")
            line = f"inspect {folder} --size 8x8 --min-per-class 1 --workers 1"
            cascade = rig.script(rig.rival_python, "haar.py", folder)
            plain, aligned, haar = rig.beside(rig.fresh(line), rig.fresh(f"{line} --align auto"), cascade)
            images, finding = haar.output["images"], max(aligned.cpu_seconds - plain.cpu_seconds, 1e-6)
            cells += [duration(seconds / images) for seconds in (plain.cpu_seconds, finding, haar.seconds)]
            cells += [f"{haar.seconds / finding:.1f}x", goal("2x", haar.seconds >= 2 * finding)]
            cells += [f"{missed} of {images}" for missed in (aligned.output["dataset"].get("no_clear_face", 0), haar.output["missed"])]


@slow_section
def photographs(rig: Rig) -> None:
    table = Table("Runs with `--align auto`, from an empty cache.", "run", "accuracy", "target", "time", "peak memory")
    pairs = shlex.quote(f"pairs:path={rig.data / 'lfw-wild.pairs.txt'}")
    for name, line, target in [
        ("LFW as published, `--recipe best`", "@lfw-wild --min-per-class 5 --recipe best", 93),
        ("the same, pasted into scenery", "SCENES --recipe best", 91),
        ("LFW's pairs, `--recipe unseen`", f"@lfw-wild --recipe unseen --split {pairs}", 90),
        ("ORL, two training images", "@orl --recipe best --split random:train=2", 98),
    ][3 if rig.quick else 0 :]:
        with table.row(name) as cells:
            line = line.replace("SCENES", scenes(rig, 800, 1000)) if "SCENES" in line else line
            sample = rig.cold(f"run {line} --align auto")
            cells += [f"{sample.accuracy:.1%}", goal(f"{target}%", 100 * sample.accuracy >= target)]
            cells += [duration(sample.seconds), memory(sample)]
