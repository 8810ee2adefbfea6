"""The program, its peer and their data. In a command line, @NAME stands for the folder of a dataset."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from measure import HERE, Failed, Missing, Sample, execute, in_turn, median

# name: (classes, images of each, size)
SYNTHETIC = {
    "200k": (2000, 100, "92x112"),
    "10k": (1000, 10, "32x32"),
    "100k": (1000, 100, "32x32"),
    "1m": (1000, 1000, "32x32"),
    "uneven": (1700, 10, "92x112"),
    "people-2k": (2000, 10, "46x56"),
    "people-10k": (10_000, 5, "32x32"),
    "people-20k": (20_000, 10, "46x56"),
}
# name: (people, rows of each, columns)
EMBEDDINGS = {
    "embeddings-40k": (2000, 20, 512),
    "embeddings-100k": (5000, 20, 512),
    "narrow": (10_000, 6, 128),
    "wide": (400, 40, 2048),
    "deep": (200, 1000, 256),
    "few": (5, 40_000, 64),
}
SETTLING_SECONDS = 4  # runpipe rereads a file that has only just been written


@dataclass
class Rig:
    program: Path
    data: Path
    fashion: Path
    scratch: Path
    quick: bool
    rounds: int
    rival_python: Path
    ready: dict[str, Path] = field(default_factory=dict)

    @contextmanager
    def folder(self) -> Iterator[Path]:
        """An empty working folder, and so an empty cache."""
        with tempfile.TemporaryDirectory(dir=self.scratch, prefix="work-") as path:
            yield Path(path)

    def arguments(self, line: str) -> list[str]:
        def expand(word: str) -> str:
            name, _, rest = word[1:].partition("/")
            return str(self.dataset(name) / rest) if word.startswith("@") else word

        return [expand(word) for word in shlex.split(line)]

    def once(self, line: str, folder: Path) -> Sample:
        return execute([self.program, *self.arguments(line), "--json"], folder)

    def fresh(self, line: str, before: str = "") -> Callable[[], Sample]:
        """A job that runs a command in an empty folder where only `before` has run."""

        def one_round() -> Sample:
            with self.folder() as folder:
                if before:
                    self.once(before, folder)
                sample = self.once(line, folder)
                sample.written_bytes = size_of(folder)
                return sample

        self.arguments(f"{before} {line}")  # making the data is no part of a round
        return one_round

    def cold(self, line: str, before: str = "") -> Sample:
        return median(self.fresh(line, before), self.rounds)

    def beside(self, *jobs: Callable[[], Sample]) -> list[Sample]:
        return in_turn(jobs, self.rounds)

    def from_disk(self, line: str, name: str) -> Callable[[], Sample]:
        """A fresh job for which the system has first forgotten the content of a dataset's files."""
        job = self.fresh(line)

        def one_round() -> Sample:
            if not hasattr(os, "posix_fadvise"):
                raise Missing("this system cannot drop files from its memory")
            for folder, _, files in os.walk(self.dataset(name)):
                for file in files:
                    descriptor = os.open(os.path.join(folder, file), os.O_RDONLY)
                    os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
                    os.close(descriptor)
            return job()

        return one_round

    def through_api(self, line: str, kept: Path) -> Callable[[], Sample]:
        """A fresh job in which a Go program repeats a run, whose files stay in `kept`."""
        self.once(f"{line} --out out", kept)
        execute(["go", "build", "-o", kept / "api", "./api"], HERE, {"CGO_ENABLED": "0"})

        def one_round() -> Sample:
            with self.folder() as folder:
                return execute([kept / "api", kept / "out/experiment.toml"], folder)

        return one_round

    def warm(self, line: str, before: str) -> Sample:
        """Time a command that changes nothing, every round in the folder where `before` has run."""
        with self.folder() as folder:
            self.once(before, folder)
            return median(lambda: self.once(line, folder), self.rounds)

    def peer(self, line: str) -> Callable[[], Sample]:
        return self.script(Path(sys.executable), "peer.py", line)

    def rival(self, line: str) -> Callable[[], Sample]:
        if subprocess.run([self.rival_python, "-c", "import cv2, faiss"], capture_output=True).returncode:
            raise Missing("the --rival-python lacks OpenCV or faiss")
        return self.script(self.rival_python, "rival.py", line)

    def script(self, python: Path, name: str, line: str) -> Callable[[], Sample]:
        """A job that times a script by its own clock, which leaves out Python's start-up."""
        command = [str(python), "-B", str(HERE / name), *self.arguments(line)]

        def one_round() -> Sample:
            sample = execute(command, self.scratch)
            sample.seconds = sample.output["seconds"]
            return sample

        return one_round

    def dataset(self, name: str) -> Path:
        """A dataset's folder, read once so that the system has its files in memory."""
        if name not in self.ready:
            path = self.find(name)
            with self.folder() as folder:
                execute([self.program, "inspect", path, *["--size", "6x6", "--skip-bad"] * path.is_dir()], folder)
            self.ready[name] = path
        return self.ready[name]

    def find(self, name: str) -> Path:
        if name in SYNTHETIC:
            classes, each, size = SYNTHETIC[name]
            classes //= 100 if self.quick else 1
            return self.generated(f"{name}-{classes}x{each}-{size}", lambda out: self.draw(out, classes, each, size, name == "uneven"))
        if name in EMBEDDINGS:
            people, each, columns = EMBEDDINGS[name]
            if self.quick:
                people, each = max(people // 100, 5), min(each, 40)
            shape = [str(people), str(each), str(columns)]
            script = [sys.executable, "-B", str(HERE / "embeddings.py")]
            return self.generated(f"embeddings-{'x'.join(shape)}.arrow", lambda out: execute([*script, out, *shape], self.scratch))
        if name == "fashion":
            count = 1000 if self.quick else 70_000
            return self.generated(f"fashion-{count}", lambda out: self.write_fashion(out, count))
        if not (self.data / name).is_dir():
            raise Missing(f"no {name} in the --data folder")
        if self.quick and name != "orl":
            return self.generated(f"{name}-first-10", lambda out: copy_classes(self.data / name, out, 10))
        return self.data / name

    def generated(self, name: str, write: Callable[[Path], object]) -> Path:
        path, part = self.scratch / name, self.scratch / f"{name}.part"
        if not path.exists():
            print(f"making {path}", file=sys.stderr)
            shutil.rmtree(part, ignore_errors=True)
            write(part)
            part.rename(path)
            if not self.quick:
                os.sync()  # or the writing would slow the first job
                time.sleep(SETTLING_SECONDS)
        return path

    def draw(self, out: Path, classes: int, each: int, size: str, uneven: bool) -> None:
        self.once(f"synth {out.name} --classes {classes} --per-class {each} --size {size}", out.parent)
        for c in range(classes if uneven else 0):
            for image in range(2 + c % (each - 1), each):
                (out / f"synthetic-{c + 1}" / f"{image + 1}.pgm").unlink()

    def write_fashion(self, out: Path, count: int) -> None:
        if not self.fashion.is_dir():
            raise Missing("no Fashion-MNIST in the --fashion folder")
        execute([sys.executable, "-B", HERE / "fashion.py", self.fashion, out, str(count)], self.scratch)


def size_of(path: Path) -> int:
    """The bytes in a file, or in all the files under a folder."""
    if path.is_file():
        return path.stat().st_size
    return sum(os.lstat(os.path.join(folder, file)).st_size for folder, _, files in os.walk(path) for file in files)


def copy_classes(source: Path, out: Path, count: int) -> None:
    for folder in sorted(path for path in source.iterdir() if path.is_dir())[:count]:
        (out / folder.name).mkdir(parents=True)
        for file in folder.iterdir():
            shutil.copyfile(file, out / folder.name / file.name)


def compare(ours: Sample, peer: Sample) -> str:
    """Closed-form methods on small tests must match exactly. An SVM's stopping point or a JPEG decoder may move 0.5%."""
    got, want, furthest = ours.output["results"], peer.output["results"], 0
    if len(got) != len(want):
        raise Failed(f"{len(got)} results, and the peer has {len(want)}")
    for g, w in zip(got, want):
        exact = w["tested"] <= 400 and not w["fit"].startswith(("flmc", "svm"))
        gap = abs(g["correct"] - w["correct"])
        if g["tested"] != w["tested"] or gap > (0 if exact else w["tested"] / 200):
            raise Failed(f"{g['project']} {g['fit']}: {g['correct']}/{g['tested']}, and the peer has {w['correct']}/{w['tested']}")
        furthest = max(furthest, gap)
    return f"within {furthest} of {want[0]['tested']:,}" if furthest else "the same"
