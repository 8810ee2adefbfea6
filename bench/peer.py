"""The job as a skilled NumPy and scikit-learn user writes it: the answers to match and the time to beat.

It takes the flags of `runpipe run` and prints the same `results`, plus `seconds`
(from the first file read to the last prediction; Python's start-up and imports are left out).
It reads clean folder-per-class datasets of 8-bit images only. The formulas are in docs/reference/methods.md.
"""

import argparse
import hashlib
import itertools
import json
import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import scipy.linalg
import sklearn
from PIL import Image
from sklearn.metrics import pairwise_distances_argmin
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC, LinearSVC

Array = np.ndarray
Spec = tuple[str, dict[str, str]]
IMAGE_SUFFIXES = {".pgm", ".ppm", ".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff"}

KEYS = {
    **{"meansvd": "k keep", "singular": "k", "pca": "dims", "pixels": ""},
    **{"nearest": "rule metric", "lda": "dims shrink rule metric", "msd": "c dims multi rule metric", "classsvd": "dims"},
    **{"flmc": "eta cost scatter multi", "svm": "kernel cost gamma multi"},
    **{"kfold": "n shuffle seed repeats", "first": "train", "random": "train seed repeats", "loo": ""},
}


def expand(text: str) -> Iterator[Spec]:
    """Expand 'lda:dims=1..3:shrink=0,auto' into its grid; the last key varies fastest."""
    name, *pairs = text.split(":")
    axes: dict[str, list[str]] = {}
    for key, values in (pair.split("=") for pair in pairs):
        axes[key] = []
        for value in values.split(","):
            low, dots, high = value.partition("..")
            axes[key] += [str(i) for i in range(int(low), int(high) + 1)] if dots else [value]
    for choice in itertools.product(*axes.values()):
        options = dict(zip(axes, choice))
        multi = options.get("multi", "ovo")
        ovo_only = options.get("kernel") == "rbf" or options.get("scatter") == "pooled"
        known = name in KEYS and set(options) <= set(KEYS[name].split())
        if not known or (ovo_only and multi != "ovo") or (name, multi) == ("msd", "ovr"):
            raise SystemExit(f"peer: {show((name, options))} is not implemented here")
        yield name, options


def show(spec: Spec) -> str:
    return ":".join([spec[0], *(f"{key}={value}" for key, value in spec[1].items())])


def natural(path: Path) -> list:
    return [int(part) if part.isdigit() else part for part in re.split(r"(\d+)", path.name)]


def load(root: Path, exclude: str | None, least: int, crop: str | None) -> tuple[Array, Array]:
    def wanted(path: Path) -> bool:
        return path.suffix.lower() in IMAGE_SUFFIXES and not (exclude and path.match(exclude))

    def decode(path: Path) -> Array:
        with Image.open(path) as image:
            image.draft("L", None)  # a JPEG's luma plane, without a trip through RGB
            return np.asarray(image.convert("L"))[window]

    window: tuple[slice, slice] = np.s_[:, :]
    if crop:
        width, height, x, y = map(int, re.split("[x+]", crop))
        window = np.s_[y : y + height, x : x + width]
    folders = sorted((p for p in root.iterdir() if p.is_dir()), key=natural)
    classes = [sorted(filter(wanted, folder.iterdir()), key=natural) for folder in folders]
    classes = [files for files in classes if len(files) >= least]
    files = list(itertools.chain(*classes))
    if files[0].stat().st_size > 4096 and files[0].suffix.lower() in (".jpg", ".jpeg", ".png"):
        with ThreadPoolExecutor() as pool:  # threads pay only where decoding outweighs the interpreter
            images = list(pool.map(decode, files))
    else:
        images = [decode(path) for path in files]
    return np.stack(images), np.repeat(np.arange(len(classes)), [len(c) for c in classes])


def resize(images: Array, size: str) -> Array:
    """Exact area average, rounded half up."""

    def overlap(old: int, new: int) -> Array:
        out, src = np.arange(new)[:, None], np.arange(old)
        return np.maximum(0.0, np.minimum((out + 1) * old, (src + 1) * new) - np.maximum(out * old, src * new))

    _, rows, cols = images.shape
    width, height = (cols, rows) if size == "native" else map(int, size.split("x"))
    if (height, width) == (rows, cols):
        return images
    sums = overlap(rows, height) @ images @ overlap(cols, width).T
    return np.floor((2 * sums + rows * cols) / (2 * rows * cols))


def shuffled(y: Array, seed: str, repeat: int) -> Array:
    """Row numbers, still grouped by class, each class in the portable random order that runpipe uses."""
    position = np.arange(len(y)) - np.searchsorted(y, y)
    keys = [(c, hashlib.sha256(f"{seed} {repeat} {c} {i}".encode()).digest()) for c, i in zip(y.tolist(), position.tolist())]
    return np.array(sorted(range(len(y)), key=keys.__getitem__))


def split(spec: Spec, y: Array) -> list[tuple[Array, Array]]:
    name, options = spec
    every = np.arange(len(y))
    if name == "loo":
        return [(np.delete(every, i), every[i : i + 1]) for i in every]
    if name == "kfold":
        parts = list(StratifiedKFold(int(options.get("n", 5))).split(y, y))
    else:
        train = every - np.searchsorted(y, y) < int(options["train"])
        parts = [(every[train], every[~train])]
    if name == "first" or options.get("shuffle") == "false":
        return parts
    repeats = int(options.get("repeats", 10 if name == "random" else 1))
    orders = (shuffled(y, options.get("seed", "1"), repeat) for repeat in range(repeats))
    return [(np.sort(order[a]), np.sort(order[b])) for order in orders for a, b in parts]


class Features:
    """Rows for all images, with the inner products that kernel methods share."""

    def __init__(self, x: Array) -> None:
        self.x = x

    @cached_property
    def gram(self) -> Array:
        centred = self.x - self.x.mean(0)  # over the test rows too, which changes no answer beyond rounding
        return centred @ centred.T

    def wide(self, train: Array) -> bool:
        return self.x.shape[1] > len(train)

    def principal(self, train: Array, dims: int | None = None) -> Array:
        """Coordinates on the principal axes of the training rows."""
        if self.wide(train):
            k = self.gram[:, train]
            k = k - k[train].mean(0)
            k -= k.mean(1, keepdims=True)
            values, vectors = np.linalg.eigh(k[train])
            keep = np.flatnonzero(values > values[-1] * 1e-10)[::-1][:dims]
            return k @ (vectors[:, keep] / np.sqrt(values[keep]))
        x = self.x - self.x[train].mean(0)
        values, vectors = np.linalg.eigh(x[train].T @ x[train])
        return x @ vectors[:, np.flatnonzero(values > values[-1] * 1e-10)[::-1][:dims]]


def project(spec: Spec, images: Array, pixels: Features, train: Array, memo: dict) -> Features:
    name, options = spec
    if name == "pixels":
        return pixels
    if name == "pca":
        return Features(pixels.principal(train, int(options["dims"])))
    k = int(options.get("k", 7))
    if name == "singular":
        if "singular" not in memo:
            memo["singular"] = np.linalg.svd(images, compute_uv=False)
        return Features(memo["singular"][:, :k])
    if memo.get("train") is not train:
        weights = np.zeros(len(images))
        weights[train] = 1 / len(train)
        u, _, vt = np.linalg.svd((weights @ pixels.x).reshape(images.shape[1:]), full_matrices=False)
        most = memo["largest k"]
        right = (images.reshape(-1, images.shape[2]) @ vt[:most].T).reshape(len(images), -1, most)
        memo.update(train=train, block=u[:, :most].T @ right)
    block = memo["block"][:, :k, :k]
    return Features(block.diagonal(0, 1, 2) if options.get("keep") == "diagonal" else block.reshape(len(block), -1))


def class_means(x: Array, y: Array) -> Array:
    return np.add.reduceat(x, np.searchsorted(y, np.unique(y))) / np.bincount(y)[:, None]


def nearest(z: Array, y: Array, train: Array, test: Array, options: dict[str, str]) -> Array:
    metric = options.get("metric", "euclidean")
    if metric == "cosine":
        z = z - z[train].mean(0)
    if options.get("rule") == "mean":
        return pairwise_distances_argmin(z[test], class_means(z[train], y[train]), metric=metric)
    if metric == "euclidean" and len(test) * len(train) < 1 << 20:  # small enough that the library's set-up dominates
        gallery = z[train]
        return y[train][((gallery**2).sum(1) - 2 * z[test] @ gallery.T).argmin(1)]
    return y[train][pairwise_distances_argmin(z[test], z[train], metric=metric)]


def ledoit_wolf(within: Array, sw: Array, d: int) -> float:
    """The shrinkage for d features, from residuals given in any orthonormal coordinates of their span."""
    size = (sw**2).sum()
    noise = ((within**2).sum(1) ** 2).sum() - size / len(within)
    return float(np.clip(noise / (size - np.trace(sw) ** 2 / d), 1e-6, 1))


def discriminate(name: str, options: dict[str, str], features: Features, y: Array, train: Array) -> Array:
    """All rows on the unit-length directions of LDA or of the scatter difference, best first."""
    d = features.x.shape[1]
    x = features.principal(train) if features.wide(train) else features.x
    means = class_means(x[train], y[train])
    within = x[train] - means[y[train]]
    between = (means - x[train].mean(0)) * np.sqrt(np.bincount(y[train]))[:, None]
    sw, sb = within.T @ within, between.T @ between
    if name == "msd":
        directions = np.linalg.eigh(sb - float(options.get("c", 10)) * sw)[1]
    else:
        asked = options.get("shrink", "auto")
        shrink = ledoit_wolf(within, sw, d) if asked == "auto" else float(asked)
        if shrink == 0 and d > len(train) - len(means):
            raise SystemExit("peer: Sw is singular")
        shrunk = (1 - shrink) * sw + shrink * np.trace(sw) / d * np.eye(len(sw))
        directions = scipy.linalg.eigh(sb, shrunk)[1]
    directions = directions[:, ::-1][:, : len(means) - 1]
    return x @ (directions / np.linalg.norm(directions, axis=0))


def margin_inputs(features: Features, rows: Array, groups: Array, test: Array, eta: float) -> tuple[str, Array, Array]:
    """The kernel name and the training and test inputs of an SVM under the metric (I + eta*Sw)^-1."""
    if not features.wide(rows):
        x = features.x[rows]
        centre = x.mean(0)
        within = x - np.stack([x[groups == g].mean(0) for g in range(groups.max() + 1)])[groups]
        factor = np.linalg.cholesky(np.eye(x.shape[1]) + eta * within.T @ within)
        whiten = np.linalg.inv(factor).T
        return "linear", (x - centre) @ whiten, (features.x[test] - centre) @ whiten
    k, kt = features.gram[np.ix_(rows, rows)], features.gram[np.ix_(test, rows)]
    if eta == 0:
        return "precomputed", k, kt
    same = groups[:, None] == groups
    eye = np.eye(len(rows))
    h = eye - same / same.sum(1)
    r = eye - eta * h @ np.linalg.solve(eye + eta * h @ k @ h, h @ k)
    return "precomputed", k @ r, kt @ r


def decide(features: Features, rows: Array, side: Array, test: Array, eta: float, cost: float, liblinear: bool) -> Array:
    """Decision values of one two-class FLMC; positive means side 1."""
    kernel, fit, probe = margin_inputs(features, rows, side, test, eta)
    if kernel == "linear":
        model = (LinearSVC(loss="hinge", C=cost) if liblinear else SVC(kernel=kernel, C=cost)).fit(fit, side)
        return probe @ model.coef_[0] + model.intercept_[0]
    model = SVC(kernel=kernel, C=cost).fit(fit, side)
    return probe[:, model.support_] @ model.dual_coef_[0] + model.intercept_[0]


def margin(name: str, options: dict[str, str], features: Features, y: Array, train: Array, test: Array, liblinear: bool) -> Array:
    cost, multi = float(options.get("cost", 1)), options.get("multi", "ovo")
    eta = float(options.get("eta", 0.1)) if name == "flmc" else 0.0
    count = y.max() + 1
    if options.get("kernel") == "rbf":
        gram = features.gram
        gamma = float(options.get("gamma") or 1 / features.x[train].var(0).sum())
        k = np.exp(-gamma * (gram.diagonal()[:, None] + gram.diagonal()[train] - 2 * gram[:, train]))
        return SVC(kernel="precomputed", C=cost).fit(k[train], y[train]).predict(k[test])
    if (eta == 0 or options.get("scatter") == "pooled") and multi == "ovo" and not liblinear:
        kernel, fit, probe = margin_inputs(features, train, y[train], test, eta * 2 / count)
        return SVC(kernel=kernel, C=cost).fit(fit, y[train]).predict(probe)
    if options.get("scatter") == "pooled":
        raise SystemExit("peer: scatter=pooled does not go with --liblinear")
    if multi == "ovr":
        sides = ((y[train] == c).astype(int) for c in range(count))
        return np.argmax([decide(features, train, side, test, eta, cost, liblinear) for side in sides], axis=0)
    return by_pairs(partial(decide, features, test=test, eta=eta, cost=cost, liblinear=liblinear), multi, y, train, len(test))


def scatter_difference(features: Features, rows: Array, side: Array, test: Array, c: float) -> Array:
    """Decision values of the two-class scatter-difference discriminant; positive means side 1."""
    pair = Features(features.x[np.concatenate([rows, test])])
    x = pair.principal(np.arange(len(rows)))
    means = class_means(x[: len(rows)], side)
    within, gap = x[: len(rows)] - means[side], means[1] - means[0]
    w = np.linalg.eigh(np.outer(gap, gap) - c * within.T @ within)[1][:, -1]
    return (x[len(rows) :] - means.mean(0)) @ w * np.sign(w @ gap)


def by_pairs(decision: Callable[[Array, Array], Array], multi: str, y: Array, train: Array, tested: int) -> Array:
    count = y.max() + 1
    members = [train[y[train] == c] for c in range(count)]
    beats = np.zeros((count, count, tested), bool)
    for a, b in itertools.combinations(range(count), 2):
        rows = np.concatenate([members[a], members[b]])
        beats[b, a] = decision(rows, (y[rows] == b).astype(int)) >= 0
        beats[a, b] = ~beats[b, a]
    if multi == "ovo":
        return beats.sum(1).argmax(0)
    low, high = np.zeros(tested, int), np.full(tested, count - 1)
    for _ in range(count - 1):
        wins = beats[low, high, np.arange(tested)]
        low, high = low + ~wins, high - wins
    return low


def class_bases(images: Array, y: Array, train: Array, test: Array, dims: int) -> Array:
    means = class_means(images[train].reshape(len(train), -1), y[train]).reshape(-1, *images.shape[1:])
    distances = []
    for u, s, vt in zip(*np.linalg.svd(means, full_matrices=False)):
        diagonal = ((images[test] @ vt[:dims].T) * u[:, :dims]).sum(1)
        distances.append(np.linalg.norm(diagonal - s[:dims], axis=1))
    return np.argmin(distances, axis=0)


def evaluate(args: argparse.Namespace) -> list[dict]:
    raw, y = load(args.dataset, args.exclude, args.min_per_class, args.crop)
    folds = split(next(expand(args.split)), y)
    projects = [spec for text in args.project or ["meansvd:k=7"] for spec in expand(text)]
    fits = [spec for text in args.fit or ["lda", "flmc"] for spec in expand(text)]
    results = []
    for size in args.size.split(","):
        images = resize(raw, size) / 255.0
        pixels = Features(images.reshape(len(images), -1))
        memo = {"largest k": max([int(o.get("k", 7)) for name, o in projects if name == "meansvd"], default=0)}
        correct = np.zeros((len(projects), len(fits)), int)
        for (train, test), (p, projection) in itertools.product(folds, enumerate(projects)):
            features, subspaces = project(projection, images, pixels, train, memo), {}
            for f, (name, options) in enumerate(fits):
                if name == "msd" and options.get("multi") in ("ovo", "dag"):
                    decision = partial(scatter_difference, features, test=test, c=float(options.get("c", 10)))
                    guess = by_pairs(decision, options["multi"], y, train, len(test))
                elif name in ("lda", "msd"):
                    key = name, options.get("shrink"), options.get("c")
                    if key not in subspaces:
                        subspaces[key] = discriminate(name, options, features, y, train)
                    guess = nearest(subspaces[key][:, : int(options.get("dims", len(y)))], y, train, test, options)
                elif name == "nearest":
                    guess = nearest(features.x, y, train, test, options)
                elif name == "classsvd":
                    guess = class_bases(images, y, train, test, int(options["dims"]))
                else:
                    guess = margin(name, options, features, y, train, test, args.liblinear)
                correct[p, f] += (guess == y[test]).sum()
        tested = sum(len(test) for _, test in folds)
        results += [
            {"size": size, "project": show(projects[p]), "fit": show(fits[f]), "correct": int(n), "tested": tested}
            for (p, f), n in np.ndenumerate(correct)
        ]
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--size", default="native")
    parser.add_argument("--crop")
    parser.add_argument("--exclude")
    parser.add_argument("--min-per-class", type=int, default=2)
    parser.add_argument("--project", action="append")
    parser.add_argument("--fit", action="append")
    parser.add_argument("--split", default="kfold:n=5")
    parser.add_argument("--liblinear", action="store_true", help="faster on many rows; it also penalises the bias")
    args = parser.parse_args()
    sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
    start = time.perf_counter()
    results = evaluate(args)
    print(json.dumps({"seconds": time.perf_counter() - start, "results": results}))


if __name__ == "__main__":
    main()
