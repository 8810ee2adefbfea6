"""Writes reference.json: scikit-learn's folds and ROC figures, and SciPy's tests, on made-up data."""

import hashlib
import json
import pathlib
import warnings
from collections.abc import Iterator

import numpy as np
from scipy import optimize, stats
from sklearn import metrics
from sklearn.model_selection import StratifiedKFold

warnings.simplefilter("ignore")


def shuffled(y: np.ndarray, seed: int, repeat: int) -> np.ndarray:
    position = np.arange(len(y)) - np.searchsorted(y, y)
    keys = [(c, hashlib.sha256(f"{seed} {repeat} {c} {i}".encode()).digest()) for c, i in zip(y, position)]
    return np.array(sorted(range(len(y)), key=keys.__getitem__))


def splits() -> Iterator[dict]:
    for sizes, n in [([10] * 4, 5), ([7, 2, 13, 3, 2, 5], 5), ([2, 9, 4], 3), ([11, 2] * 6, 7), ([3, 3], 2)]:
        y = np.repeat(np.arange(len(sizes)), sizes)
        tests = [test for _, test in StratifiedKFold(n).split(y, y)]
        orders = [shuffled(y, 7, repeat) for repeat in range(2)]
        rest = np.arange(len(y)) - np.searchsorted(y, y) >= 2
        for spec, folds in {
            f"kfold:n={n}:shuffle=false": tests,
            f"kfold:n={n}:seed=7:repeats=2": [order[test] for order in orders for test in tests],
            "first:train=2": [np.flatnonzero(rest)],
            "random:train=2:seed=7:repeats=2": [order[rest] for order in orders],
        }.items():
            yield {"sizes": sizes, "spec": spec, "tests": [sorted(fold.tolist()) for fold in folds]}


def figures(classes: int, each: int, noise: float, levels: int) -> dict:
    """Scores come from a formula that the Go test repeats. Few levels make many ties."""
    y = np.repeat(np.arange(classes), each)
    cell = np.arange(len(y) * classes, dtype=np.uint64).reshape(len(y), classes)
    draw = (cell * cell * np.uint64(2654435761) + cell * np.uint64(40503)) % np.uint64(1000003) % np.uint64(levels)
    genuine = y[:, None] == np.arange(classes)
    scores = noise * (draw / levels) ** 2 + genuine - 1.5
    far, tar, _ = metrics.roc_curve(genuine.ravel(), scores.ravel(), drop_intermediate=False)
    predicted = scores.argmax(1)
    correct = int((predicted == y).sum())
    interval = stats.binomtest(correct, len(y)).proportion_ci(method="wilson")
    return {
        "classes": classes, "each": each, "noise": noise, "levels": levels, "correct": correct,
        "low": interval.low, "high": interval.high,
        "eer": optimize.brentq(lambda x: 1 - x - np.interp(x, far, tar), 0, 1, xtol=1e-14),
        "tar1": tar[far <= 0.01].max(), "tar01": tar[far <= 0.001].max(),
    }


reference = {
    "splits": list(splits()),
    "figures": [figures(40, 10, 1.5, 65536), figures(40, 10, 2, 16), figures(25, 8, 0.5, 64), figures(300, 10, 1.25, 65536)],
    "mcnemar": [{"a": a, "b": b, "p": stats.binomtest(a, a + b).pvalue} for a, b in [(1, 0), (6, 0), (3, 12), (40, 41), (5000, 5300)]],
}
pathlib.Path(__file__).with_name("reference.json").write_text(json.dumps(reference, separators=(",", ":")) + "\n")
