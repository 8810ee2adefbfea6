"""What the checks share. Each runs in an empty folder, with runpipe on the PATH."""

import json
import shlex
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image


def runpipe(line: str) -> Any:  # noqa: ANN401 (parsed JSON)
    done = subprocess.run(["runpipe", *shlex.split(line), "--json"], capture_output=True, text=True)
    assert done.returncode == 0, f"runpipe {line}\n{done.stderr}"
    return json.loads(done.stdout)


def refusal(line: str) -> str:
    done = subprocess.run(["runpipe", *shlex.split(line)], capture_output=True, text=True)
    assert done.returncode in (1, 2) and "goroutine" not in done.stderr, f"runpipe {line}: exit {done.returncode}\n{done.stderr}"
    return " ".join(done.stderr.split())


def counts(line: str) -> list[tuple[int, int]]:
    """The correct and the tested images of each cell of a run."""
    return [(cell["correct"], cell["tested"]) for cell in runpipe(f"run {line}")["results"]]


def images(root: str, paths: pd.Series) -> np.ndarray:
    return np.stack([np.asarray(Image.open(Path(root, path))) for path in paths]) / 255


def values(table: pd.DataFrame) -> np.ndarray:
    return table.filter(regex=r"^f\d+$").to_numpy()
