"""Galleries, pairs and subgroups on real faces, against NumPy. The arguments are a check's name and its data."""

import hashlib
import math
import re
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import harness
import numpy as np
import pandas as pd
import scipy.linalg
from PIL import Image
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC


def runpipe(*args: object) -> Any:  # noqa: ANN401 (parsed JSON)
    return harness.runpipe(shlex.join(map(str, args)))


def principal_axes(x: np.ndarray, dims: int) -> Callable[[np.ndarray], np.ndarray]:
    mean = x.mean(axis=0)
    axes = scipy.linalg.svd((x - mean).T, full_matrices=False)[0][:, :dims]
    return lambda rows: (rows - mean) @ axes


def discriminants(x: np.ndarray, labels: np.ndarray) -> np.ndarray:
    people, own, counts = np.unique(labels, return_inverse=True, return_counts=True)
    means = np.zeros((len(people), x.shape[1]))
    np.add.at(means, own, x / counts[own, None])
    within, between = x - means[own], means[own] - x.mean(axis=0)
    axes = scipy.linalg.eigh(between.T @ between, within.T @ within)[1][:, ::-1][:, : len(people) - 1]
    return axes / np.linalg.norm(axes, axis=0)


def by_hash(prefix: str, count: int) -> list[int]:
    return sorted(range(count), key=lambda i: hashlib.sha256(f"{prefix} {i}".encode()).digest())


def gallery(orl: str) -> None:
    paths = np.array([f"s{person}/{n}.pgm" for person in range(1, 41) for n in range(1, 11)])
    x = np.array([np.asarray(Image.open(Path(orl) / p)).ravel() / 255 for p in paths])
    person, number = np.arange(400) // 10, np.arange(400) % 10

    def check(flags: list[str], folds: list[tuple]) -> dict:
        run = runpipe("run", orl, "--project", "pca:dims=40", "--fit", "nearest", "--fit", "lda:shrink=0", "--fit", "svm", *flags)
        got = pd.read_feather(Path(run["out"]) / "predictions.arrow")
        correct = dict.fromkeys(["nearest", "lda:shrink=0", "svm"], 0)
        for f, (train, enrolled, probes) in enumerate(folds):
            features = principal_axes(x[train], 40)(x)
            for fit in correct:
                z = features @ discriminants(features[train], person[train]) if fit.startswith("lda") else features
                want = person[enrolled][np.linalg.norm(z[probes, None] - z[enrolled], axis=2).argmin(axis=1)]
                if fit == "svm":
                    want = SVC(kernel="linear").fit(z[enrolled], person[enrolled]).predict(z[probes])
                rows = got[(got.fold == f) & (got.fit == fit)]
                assert list(rows.path) == list(paths[probes])
                differ = (rows.predicted.to_numpy() != [f"s{p + 1}" for p in want]).sum()
                assert differ <= (fit == "svm"), (flags, f, fit, differ)  # an SVM's stopping point may move one
                correct[fit] += (want == person[probes]).sum()
        for result in run["results"]:
            assert abs(result["correct"] - correct[result["fit"]]) <= (result["fit"] == "svm"), (result, correct)
        return run["results"][0]

    patterns = ["--train", r"^s(1?\d|20)/", "--gallery", r"^s(2[1-9]|3[0-8])/[12]\.", "--test", r"^s(2[1-9]|3\d|40)/([3-9]|10)\."]
    result = check(patterns, [(person < 20, (person >= 20) & (person < 38) & (number < 2), (person >= 20) & (number >= 2))])
    assert (result["tested"], result["open_set"]["strangers"]) == (144, 16), result

    order, is_first = by_hash("1 0", 40), np.array([n == by_hash(f"1 0 {p}", 10)[0] for p, n in zip(person, number)])
    own = [np.isin(person, order[8 * f : 8 * f + 8]) for f in range(5)]
    check(["--split", "disjoint"], [(~o, o & is_first, o & ~is_first) for o in own])


def best_threshold(scores: np.ndarray, same: np.ndarray) -> float:
    ordered = np.unique(scores)
    cuts = (ordered[1:] + ordered[:-1]) / 2
    return cuts[((scores >= cuts[:, None]) == same).sum(axis=1).argmax()]


def pairs(lfw: str, listing: str) -> None:
    pixels = ["--size", "10x10", "--min-per-class", "1"]
    runpipe("export", lfw, *pixels, "--project", "pixels", "--to", "pixels.arrow")
    table = pd.read_feather("pixels.arrow")
    x, labels, row_of = table.filter(regex=r"^f\d+$").to_numpy(), table.label.to_numpy(str), {p: i for i, p in enumerate(table.path)}
    lines = [line.split() for line in Path(listing).read_text().splitlines()[1:]]
    same, fold = np.array([len(cells) == 3 for cells in lines]), np.arange(len(lines)) // 600
    named = [(c[0], c[1], c[0], c[2]) if len(c) == 3 else c for c in lines]
    a, b = (np.array([row_of[f"{c[i]}/{c[i]}_{int(c[i + 1]):04}.jpg"] for c in named]) for i in (0, 2))

    def training_rows(kept_out: list[int]) -> np.ndarray:
        hidden = np.isin(fold, kept_out)
        return np.flatnonzero(~np.isin(labels, labels[np.r_[a[hidden], b[hidden]]]))

    def scores(train: np.ndarray, tested: int, references: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A fold's scores as they are, and in standard deviations of the reference pairs'."""
        features = principal_axes(x[train], 30)(x)
        z = features @ discriminants(features[train], labels[train])
        z /= np.linalg.norm(z, axis=1, keepdims=True)
        own, scale = ((z[i] * z[j]).sum(axis=1) - 1 for i, j in ((a[fold == tested], b[fold == tested]), references))
        return own, (own - scale.mean()) / scale.std()

    want, accepted = [], []
    for f, other in enumerate([1, 0, 3, 2, 0]):
        both = training_rows([f, other])
        half = len(both) // 2  # under 2,000, so every row is in a reference pair
        references = np.array([both[:half], both[-half:]])
        references = references[:, labels[references[0]] != labels[references[1]]]
        raw, scaled = scores(training_rows([f]), f, references)
        want.append(raw)
        accepted.append(scaled >= best_threshold(scores(both, other, references)[1], same[fold == other]))
    right = np.array(accepted) == same.reshape(5, -1)

    method = ["--project", "pca:dims=30", "--fit", "lda:shrink=0:metric=cosine", "--keep-duplicates"]
    run = runpipe("run", lfw, "--size", "10x10", *method, "--split", f"pairs:path={listing}")
    got, result = pd.read_feather(Path(run["out"]) / "pairs.arrow"), run["results"][0]
    assert list(got.path1) == list(table.path[a]) and list(got.path2) == list(table.path[b])
    assert list(got.same) == list(same) and list(got.fold) == list(fold)
    np.testing.assert_allclose(got.score, np.concatenate(want), atol=1e-6)
    assert list(got.predicted) == list(np.concatenate(accepted))
    assert (result["correct"], result["tested"]) == (right.sum(), 3000), result
    figures = [result["auc"], result["pairs"]["mean"], result["pairs"]["standard_error"]]
    np.testing.assert_allclose(figures, [roc_auc_score(same, got.score), right.mean(), right.mean(axis=1).std(ddof=1) / 5**0.5], atol=1e-6)


def lighting(yaleb: str) -> None:
    def subset(name: str) -> int:
        azimuth, elevation = (math.radians(int(x)) for x in re.findall(r"A([+-]\d+)E([+-]\d+)", name)[0])
        angle = math.degrees(math.acos(math.cos(azimuth) * math.cos(elevation)))
        return 1 + sum(angle > limit + 0.01 for limit in (12, 25, 50, 77))

    paths = [p.relative_to(yaleb).as_posix() for p in Path(yaleb).glob("*/*E[+-]*.pgm")]
    pd.DataFrame({"path": paths, "subset": map(subset, paths)}).to_csv("light.csv", index=False)
    run = runpipe("run", yaleb, "--exclude", "*Ambient*", "--size", "21x24", "--fit", "lda", "--meta", "light.csv", "--by", "subset")
    got, tests = pd.read_csv(Path(run["out"]) / "slices.csv"), pd.read_feather(Path(run["out"]) / "predictions.arrow")
    want = (tests.label == tests.predicted).groupby(tests.subset.astype(int)).agg(["sum", "size"])
    assert got.set_index("value").sort_index()[["correct", "tested"]].to_numpy().tolist() == want.to_numpy().tolist()
    assert want["size"].sum() == 2414 and len(want) == 5 and got.value[0] == 5 and got.accuracy.is_monotonic_increasing, got


globals()[sys.argv[1]](*sys.argv[2:])
