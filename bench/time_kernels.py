"""The section that sets the Go benchmarks against the CPU's measured peak, and against NumPy."""

import os
import re
import statistics
import sys
from collections import defaultdict

from measure import HERE, Failed, Table, execute, slow_section
from rig import Rig

RATE = re.compile(r"^Benchmark(\S+)/(portable|avx2|avx512)(?:-\d+)?\s.*\s(\S+) G(?:FL)?OP/s", re.MULTILINE)

NUMPY_PRODUCT = """
import statistics, timeit, numpy as np
a, b, c = np.random.default_rng(1).random((3, 1024, 1024))
print(2 * 1024**3 / 1e9 / statistics.median(timeit.repeat(lambda: np.matmul(a, b, out=c), number=1, repeat=15)))
"""


def rates(rig: Rig, package: str, pattern: str, cores: int = 1) -> dict[tuple[str, str], float]:
    """The median rate of each benchmark and instruction set, in 10^9 operations a second."""
    effort = ["-benchtime=1x"] if rig.quick else ["-benchtime=100ms", "-count=3"]
    command = ["go", "test", package, "-run=^$", f"-bench={pattern}", f"-cpu={cores}", *effort]
    found = defaultdict(list)
    for name, instructions, rate in RATE.findall(execute(command, HERE.parent, {"GOMAXPROCS": str(cores)}).stdout):
        found[name, instructions].append(float(rate))
    if not found:
        raise Failed(f"no benchmark in {package} matches {pattern}")
    return {key: statistics.median(values) for key, values in found.items()}


@slow_section
def kernels(rig: Rig) -> None:
    caption = (
        "One core, against its peak of float64 multiply-adds. `MulWords`, `Screen` and `Dot/` work on integers, and so can pass it. "
        "`Nearest` counts three operations for each coordinate, of which one cannot be fused."
    )
    table, best = Table(caption, "benchmark", "10^9 operations a second", "share of the peak"), "portable"
    with table.row("peak") as cells:
        (_, best), peak = max(rates(rig, "./internal/kernel/peak", "Peak").items(), key=lambda item: item[1])
        for package, pattern in [
            ("./internal/kernel", "(Tile|Vector)/."),
            ("./internal/linalg", "(Gemm|AddScatter|MulBytes|Nearest|Screen)/^([^A]|AB-|ABt-1024|AtB-1024)"),
            ("./stages", "Dot/^400x400" if rig.quick else "Dot/max=255"),
        ]:
            for (name, _), rate in rates(rig, package, f"{pattern}/{best}").items():
                table.print(f"`{name}`", f"{rate:.1f}", f"{rate / peak:.0%}")
        cells += [f"{peak:.1f}", f"100%, with {best}"]

    table = Table("The product of two 1024 x 1024 matrices, in GFLOP/s.", "cores", "runpipe", "NumPy", "ratio")
    for cores in (1, 2)[: os.cpu_count()]:
        with table.row(str(cores)) as cells:
            (ours,) = rates(rig, "./internal/linalg", f"Gemm/^AB-1024x1024x1024$/{best}", cores).values()
            threads = {f"{library}_NUM_THREADS": str(cores) for library in ("OPENBLAS", "MKL", "OMP")}
            numpy = float(execute([sys.executable, "-c", NUMPY_PRODUCT], HERE, threads).stdout)
            cells += [f"{ours:.1f}", f"{numpy:.1f}", f"{ours / numpy:.2f}x"]
