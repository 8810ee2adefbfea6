#!/usr/bin/env python3
"""Model the inner loops of the NEON kernels with llvm-mca, since an emulator cannot time them. It needs Debian's llvm-19.

A loop's share of the peak is the cycles that its arithmetic would take alone, over those that the whole loop takes.
All data is taken to be in the first cache.
"""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

CORES = ["neoverse-n1", "neoverse-v1", "neoverse-v2", "apple-m1"]

# Each kernel's arithmetic. The exact search needs a subtraction for each multiply-add, and both use the same pipes.
KERNELS = {"mul": ["fmla"], "mulBytes": ["fmla"], "mulWords": ["udot"], "screen": ["smlal"], "nearest": ["fsub", "fmla"]}


def loops(program: Path, kernel: str) -> Iterator[list[str]]:
    """The instructions of each loop that has no branch but its last."""
    symbol = f"--disassemble-symbols=example.com/runpipe/internal/kernel.{kernel}NEON.abi0"
    listing = subprocess.check_output(["llvm-objdump-19", symbol, "--no-show-raw-insn", program], text=True)
    run: dict[int, str] = {}  # by address, since the last branch
    for address, instruction in re.findall(r"^ *(\w+):\s+(.*)", listing, re.MULTILINE):
        if branch := re.match(r"(b|b\.\w+|cbn?z)\s.*?0x(\w+)", instruction):
            if (top := int(branch[2], 16)) in run:
                yield [text for at, text in run.items() if at >= top] + [f"{branch[1]} 0"]
            run = {}
        else:
            run[int(address, 16)] = instruction


def cycles(loop: list[str], core: str) -> float:
    command = ["llvm-mca-19", "-mtriple=aarch64", f"-mcpu={core}", "-iterations=1000"]
    report = subprocess.check_output(command, input="\n".join(loop), text=True)
    return int(re.findall(r"Total Cycles: +(\d+)", report)[0]) / 1000


def independent(arithmetic: list[str]) -> list[str]:
    """The same instructions with new registers, so that only the pipes limit them."""
    sources = [re.sub(r", v\d+", ", v0", text) for text in arithmetic]
    return [re.sub(r"v\d+", f"v{1 + i % 31}", text, count=1) for i, text in enumerate(sources * 31)]


def main() -> None:
    print("| kernel |", " | ".join(CORES), "|\n|" + " --- |" * (1 + len(CORES)))
    with tempfile.TemporaryDirectory() as folder:
        program, env = Path(folder, "kernel.test"), os.environ | {"GOOS": "linux", "GOARCH": "arm64"}
        subprocess.run(["go", "test", "-c", "-o", program, "./internal/kernel"], cwd=Path(__file__).parents[1], env=env, check=True)
        for kernel, opcodes in KERNELS.items():
            loop = max(loops(program, kernel), key=len)  # that of a whole tile
            alone = independent([text for text in loop if text.startswith(tuple(opcodes))])
            row = [cycles(alone, core) / 31 / cycles(loop, core) for core in CORES]
            print(f"| `{kernel}` |", " | ".join(f"{share:.0%}" for share in row), "|")


if __name__ == "__main__":
    main()
