"""Time whole processes, and print tables."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ENOUGH_SECONDS = 3  # a job gets no further round once its rounds have taken this long
LONG_SECONDS = 5  # a job that takes longer runs only once

SECTIONS: dict[str, Callable[..., None]] = {}
SLOW_SECTIONS: set[str] = set()


def section(function: Callable[..., None]) -> Callable[..., None]:
    """Make a part of the benchmark from a function that takes the Rig and prints tables. run.py looks in every time_*.py."""
    SECTIONS[function.__name__] = function
    return function


def slow_section(function: Callable[..., None]) -> Callable[..., None]:
    """The same for a part that takes more than a minute. It runs only when it is named, or with --all."""
    SLOW_SECTIONS.add(function.__name__)
    return section(function)


class Missing(Exception):
    """Something that a row needs is not on this machine."""


class Failed(Exception):
    """A command failed, or gave a wrong answer."""


@dataclass
class Sample:
    seconds: float
    cpu_seconds: float
    user_seconds: float
    peak_bytes: int
    stdout: str
    rounds: int = 1
    written_bytes: int = 0  # known only for a job in an empty folder

    @property
    def output(self) -> dict:
        return json.loads(self.stdout)

    @property
    def accuracy(self) -> float:
        return self.output["results"][0]["accuracy"]

    def computed(self) -> int:
        return sum(stage["computed"] for stage in self.output["stages"].values())


def execute(command: Sequence[str | Path], folder: Path, env: dict[str, str] | None = None) -> Sample:
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr, tempfile.TemporaryFile("w+") as report:
        launch: list[str | Path] = [sys.executable, "-I", "-S", HERE / "launch.py", str(report.fileno()), *command]
        subprocess.run(launch, cwd=folder, env=env and os.environ | env, stdout=stdout, stderr=stderr, pass_fds=[report.fileno()])
        for file in (stdout, stderr, report):
            file.seek(0)
        status, *figures = report.read().split() or ["unknown"]
        if status != "0":
            print(shlex.join(map(str, command)), file=sys.stderr)
            raise Failed(f"exit status {status}: {' '.join((stderr.read() or stdout.read()).split())[-400:]}")
        seconds, user, system, peak = map(float, figures)
        return Sample(seconds, user + system, user, int(peak), stdout.read())


def middle(samples: Sequence[Sample]) -> Sample:
    """The round with the median time."""
    chosen = sorted(samples, key=lambda sample: sample.seconds)[len(samples) // 2]
    chosen.rounds = len({id(sample) for sample in samples})
    return chosen


def in_turn(jobs: Sequence[Callable[[], Sample]], most: int, least: int = 3) -> list[Sample]:
    """Each job's median round. The jobs take turns, so that none always finds the machine as it left it."""
    start, rounds = time.perf_counter(), [[job() for job in jobs]]
    while len(rounds) < most and (len(rounds) < least or len(rounds) % 2 == 0 or time.perf_counter() - start < ENOUGH_SECONDS * len(jobs)):
        rounds.append([first if first.seconds > LONG_SECONDS else job() for job, first in zip(jobs, rounds[0])])
    return [middle(samples) for samples in zip(*rounds)]


def median(job: Callable[[], Sample], most: int) -> Sample:
    return in_turn([job], most, least=1)[0]


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def memory(sample: Sample) -> str:
    return f"{sample.peak_bytes / 2**20:,.0f} MiB"


def goal(target: str, met: bool) -> str:
    return target if met else f"{target}, **missed**"


class Table:
    """A Markdown table, printed as its rows are measured."""

    failures = 0  # in all tables

    def __init__(self, caption: str, *columns: str) -> None:
        self.width = len(columns)
        print(f"\n{caption}\n")
        self.print(*columns)
        self.print(*["---"] * self.width)

    def print(self, *cells: object) -> None:
        padded = [*cells, *[""] * (self.width - len(cells))]
        print("|", " | ".join(str(cell).replace("|", r"\|") for cell in padded), "|", flush=True)

    @contextmanager
    def row(self, name: str) -> Iterator[list[object]]:
        """Print the cells that the block adds, or the reason why it could not."""
        cells: list[object] = [name]
        try:
            yield cells
        except Missing as reason:
            cells.append(f"passed over: {reason}")
        except Failed as reason:
            cells.append(f"**failed**: {reason}")
            Table.failures += 1
        self.print(*cells)
