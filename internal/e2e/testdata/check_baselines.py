"""The baselines give the features and the scores of their NumPy and scikit-learn versions in bench/baselines.py."""

import sys
import unittest
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
from harness import runpipe, values
from numpy.testing import assert_allclose

sys.path.append(str(Path(__file__).parents[3] / "bench"))
baselines = import_module("baselines")

# There are 72 training images, so the first size has more pixels than that and the second has fewer.
SIZES = [(14, 16), (5, 6)]
COMMON = "faces --split first:train=6 --keep-duplicates"


def setUpModule() -> None:
    runpipe("synth faces --classes 12 --per-class 9 --size 28x32")


def export(flags: str) -> pd.DataFrame:
    runpipe(f"export {COMMON} {flags} --to out.arrow")
    table = pd.read_feather("out.arrow")
    Path("out.arrow").unlink()
    return table


def fold(width: int, height: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The images, their classes, and which of them train."""
    table = export(f"--size {width}x{height} --project pixels")
    return values(table).reshape(-1, height, width), pd.factorize(table["label"])[0], (table["role"] == "train").to_numpy()


class Baselines(unittest.TestCase):
    def test_projections(self) -> None:
        for width, height in SIZES:
            images, y, train = fold(width, height)
            for spec in (
                *("pca:dims=9:skip=3", "pca:dims=20:whiten=true", "2dpca:k=3", "lpp", "lpp:dims=4:energy=0.9"),
                *("kpca:dims=15", "kpca:dims=8:gamma=0.3", "kpca:dims=8:kernel=poly:degree=2", "kpca:dims=8:kernel=linear"),
            ):
                with self.subTest(spec, width=width):
                    got = values(export(f"--size {width}x{height} --project {spec}"))
                    want = baselines.apply(spec, images, np.flatnonzero(train), y[train])
                    self.assertEqual(got.shape, want.shape)
                    assert_allclose(got, want * np.sign((got * want).sum(0)), rtol=0, atol=1e-6)  # an axis has no sign

    def test_fits(self) -> None:
        for width, height in SIZES:
            images, y, train = fold(width, height)
            x = images.reshape(len(images), -1)
            for spec in (
                *("crc", "crc:lambda=1", "lrc", "plda:axes=25:shrink=0.2", "plda:axes=25:floor=0.5"),
                *("nearest:metric=chi2", "nearest:metric=cosine:center=false"),
            ):
                with self.subTest(spec, width=width):
                    scores = export(f"--size {width}x{height} --project pixels --fit {spec} --scores")
                    got = scores["score"].to_numpy().reshape(-1, y.max() + 1)
                    assert_allclose(got, baselines.apply(spec, x[train], y[train], x[~train]), rtol=2e-6, atol=1e-6)


unittest.main()
