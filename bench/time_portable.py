"""The section that shows what the kernels are worth, and so which of them arm64 needs."""

import json
import platform
import re
import shlex
from dataclasses import replace
from pathlib import Path

from measure import HERE, Missing, Table, duration, execute, goal, slow_section
from rig import Rig
from time_races import LARGE_JOBS, WORKLOADS

KERNELS = HERE.parent / "internal/kernel"


def build(rig: Rig, name: str, *flags: str | Path) -> Rig:
    execute(["go", "build", *flags, "-o", rig.scratch / name, "./cmd/runpipe"], HERE.parent, {"CGO_ENABLED": "0"})
    return replace(rig, program=rig.scratch / name)


def only_neons_kernels(folder: Path) -> Path:
    """An overlay for `go build`, under which a kernel without a NEON form is its portable twin on amd64 too."""
    native = re.findall(r"func (\w+)NEON", (KERNELS / "kernels_arm64.go").read_text())
    native.append("screenFolded")  # it is a form of screen
    choices, overlay = folder / "choose_amd64.go", folder / "overlay.json"
    others = rf"\tcase active >= \w+:\n\t\t(return )?(?!({'|'.join(native)})AVX)\w+AVX.*\n"
    choices.write_text(re.sub(others, "", (KERNELS / choices.name).read_text()))
    overlay.write_text(json.dumps({"Replace": {str(KERNELS / choices.name): str(choices)}}))
    return overlay


def without_kernels(rig: Rig) -> Rig:
    """The same program, told that the CPU lacks the multiply-add that every set of kernels needs."""
    script = rig.scratch / "no-kernels"
    script.write_text(f'#!/bin/sh\nGODEBUG=cpu.fma=off exec {shlex.quote(str(rig.program))} "$@"\n')
    script.chmod(0o700)
    return replace(rig, program=script)


@slow_section
def portable(rig: Rig) -> None:
    caption = "User CPU time on amd64 with all the kernels, with only those that arm64 has too, and with none."
    table = Table(caption, "job", "all", "arm64's", "target", "none", "target")
    builds = [build(rig, "all-kernels"), build(rig, "some-kernels", "-overlay", only_neons_kernels(rig.scratch))]
    builds.append(without_kernels(builds[0]))
    for name, (_, line) in (WORKLOADS | LARGE_JOBS).items():
        with table.row(name) as cells:
            if platform.machine() != "x86_64":
                raise Missing("this CPU is not amd64")
            samples = rig.beside(*(each.fresh(f"run {line} --keep-duplicates") for each in builds))
            full, some, none = (sample.user_seconds for sample in samples)
            cells += [duration(full), f"{some / full:.2f}x", goal("1.3x", some <= 1.3 * full)]
            cells += [f"{none / full:.1f}x", goal("8x", none <= 8 * full)]
