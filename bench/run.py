"""Measure runpipe, and print Markdown tables. Run it on an idle machine, with a Python that has scikit-learn, Pillow and PyArrow.

A quick job's figures are those of its median round. The exit status is 1 if a job failed or an answer differed;
a missed target is only marked. The first runs of `scale` and `growth` draw about 8 GB of images, which later runs reuse.
"""

import argparse
import io
import os
import platform
import re
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from measure import HERE, SECTIONS, SLOW_SECTIONS, Table, duration, execute, memory
from rig import Rig

PAGE = HERE / "README.md"


def machine() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text() if info.exists() else "")
    gib = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    go = execute(["go", "env", "GOVERSION"], HERE).stdout.strip()
    libraries = f"NumPy {version('numpy')}, scikit-learn {version('scikit-learn')}"
    hardware = f"{model[1] if model else platform.machine()}, {os.cpu_count()} CPUs, {gib:.0f} GiB, {platform.system()}"
    floor = memory(execute(["true"], HERE))  # the size of launch.py
    return f"{hardware}; {go}, {libraries}. Peak memory cannot be told below about {floor}."


def publish(name: str, write: Callable[[], None], update: bool) -> None:
    """Print what `write` prints under a heading. With update, it also takes that heading's place on the page, or is added."""
    with redirect_stdout(io.StringIO()) as body:
        write()
    text = f"\n### {name}\n{body.getvalue()}"
    print(text, end="", flush=True)
    if update:
        page, count = re.subn(rf"\n### {name}\n.*?(?=\n### |\Z)", lambda _: text, PAGE.read_text(), flags=re.DOTALL)
        PAGE.write_text(page if count else page + text)


def main() -> None:
    for module in ["time_races", *sorted(path.stem for path in HERE.glob("time_*.py"))]:  # the races come first
        import_module(module)
    usual = [name for name in SECTIONS if name not in SLOW_SECTIONS]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)} (default {', '.join(usual)})")
    parser.add_argument("--all", action="store_true", help="run the slow sections too")
    parser.add_argument("--update", action="store_true", help="write the tables into bench/README.md too")
    parser.add_argument("--rival-python", type=Path, default=sys.executable, help="a Python with OpenCV and faiss (default this one)")
    parser.add_argument("--data", type=Path, default=HERE.parents[1] / "shared/data", help="holds orl, yaleb and lfw10")
    parser.add_argument("--fashion", type=Path, default="/usr/share/datasets/fashion-mnist", help="holds Fashion-MNIST's four .gz files")
    parser.add_argument("--scratch", type=Path, default=Path(tempfile.gettempdir(), "runpipe-bench"), help="keeps generated data")
    parser.add_argument("--program", type=Path, help="a runpipe to time (default one built from this checkout)")
    parser.add_argument("--quick", action="store_true", help="small data and one round: shows only that the benchmark works")
    args = parser.parse_args()
    if unknown := set(args.sections) - set(SECTIONS):
        parser.error(f"there is no section {min(unknown)}; choose from {', '.join(SECTIONS)}")

    args.scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
    if args.scratch.stat().st_uid != os.getuid():
        parser.error(f"{args.scratch} belongs to another user; name another --scratch")
    program = (args.program or args.scratch / "runpipe").resolve()
    if not args.program:
        execute(["go", "build", "-o", program, "./cmd/runpipe"], HERE.parent, {"CGO_ENABLED": "0"})
    rounds, rival = 1 if args.quick else 7, args.rival_python.absolute()
    rig = Rig(program, args.data.resolve(), args.fashion.resolve(), args.scratch.resolve(), args.quick, rounds, rival)
    publish("machine", lambda: print("\n" + machine() + " **With --quick, the figures mean nothing.**" * args.quick), args.update)
    for name in args.sections or (SECTIONS if args.all else usual):
        start = time.perf_counter()
        publish(name, partial(SECTIONS[name], rig), args.update)
        print(f"{name} took {duration(time.perf_counter() - start)}", file=sys.stderr)
    sys.exit(Table.failures > 0)


if __name__ == "__main__":
    main()
