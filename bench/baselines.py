"""The baselines that reviewers ask for, in NumPy and scikit-learn: the answers to match and the time to beat.

It takes the flags of `runpipe run` and prints `results` and `seconds`, as peer.py does. The formulas are in docs/reference/methods.md.
A projection takes all the images, the training rows and their labels, and returns features for all the images.
A fit takes the training features, their labels and the probes, and returns a score for each probe and class.
"""

import argparse
import json
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import scipy.linalg
from peer import Array, load, resize, split
from sklearn.decomposition import PCA, KernelPCA
from sklearn.metrics.pairwise import additive_chi2_kernel, cosine_similarity, euclidean_distances
from sklearn.preprocessing import normalize


def pixels(images: Array, train: Array, y: Array) -> Array:
    return images.reshape(len(images), -1)


def pca(images: Array, train: Array, y: Array, dims: str, skip: str = "0", whiten: str = "false") -> Array:
    x = pixels(images, train, y)
    return PCA(int(skip) + int(dims), whiten=whiten == "true", svd_solver="full").fit(x[train]).transform(x)[:, int(skip) :]


def two_d_pca(images: Array, train: Array, y: Array, k: str = "8") -> Array:
    lines = (images[train] - images[train].mean(0)).reshape(-1, images.shape[2])
    v = np.linalg.eigh(lines.T @ lines)[1][:, ::-1][:, : int(k)]
    return (images @ v).transpose(0, 2, 1).reshape(len(images), -1)


def kpca(images: Array, train: Array, y: Array, dims: str, kernel: str = "rbf", gamma: str = "", degree: str = "3") -> Array:
    x = pixels(images, train, y)
    scale = float(gamma) if gamma else 1 / x[train].var(0).sum()
    return KernelPCA(int(dims), kernel=kernel, gamma=scale, degree=int(degree), eigen_solver="dense").fit(x[train]).transform(x)


def principal(x: Array, train: Array, keep: Callable[[Array], int]) -> Array:
    """Every row's coordinates on the leading principal axes of the training rows, of which keep(eigenvalues) gives the number."""
    x = x - x[train].mean(0)
    rows, wide = x[train], x.shape[1] > len(train)
    values, vectors = np.linalg.eigh(rows @ rows.T if wide else rows.T @ rows)
    values, vectors = values[::-1], vectors[:, ::-1]
    k = keep(values[values > 1e-10 * values[0]])
    return x @ (rows.T @ vectors[:, :k] / np.sqrt(values[:k]) if wide else vectors[:, :k])


def lpp(images: Array, train: Array, y: Array, dims: str = "", energy: str = "0.98") -> Array:
    z = principal(pixels(images, train, y), train, lambda values: int((values.cumsum() < float(energy) * values.sum()).sum()) + 1)
    x, graph = z[train], (y[:, None] == y).astype(float)
    spread = x.T @ (graph.sum(1)[:, None] * x)
    directions = scipy.linalg.eigh(x.T @ graph @ x, spread + 1e-6 * spread[-1, -1] * np.eye(len(spread)))[1][:, ::-1]
    return z @ directions[:, : min(int(dims or y.max()), y.max())] * np.sqrt(graph.sum())


def best_of_each_class(scores: Array, y: Array) -> Array:
    return np.maximum.reduceat(scores, np.searchsorted(y, np.unique(y)), axis=1)


def nearest(x: Array, y: Array, probes: Array, metric: str = "euclidean", center: str = "true", vectors: str = "1") -> Array:
    if metric == "chi2":
        return best_of_each_class(additive_chi2_kernel(probes, x), y)
    if metric == "cosine":
        origin = x.mean(0) * (center == "true")
        return best_of_each_class(cosine_similarity(probes - origin, x - origin) - 1, y)
    distances = sum(map(euclidean_distances, np.hsplit(probes, int(vectors)), np.hsplit(x, int(vectors))))
    return best_of_each_class(-np.asarray(distances), y)


def crc(x: Array, y: Array, probes: Array, **options: str) -> Array:
    x, probes, penalty = normalize(x), normalize(probes), float(options.get("lambda", 0.01))
    if x.shape[1] > len(x):
        a = scipy.linalg.solve(x @ x.T + penalty * np.eye(len(x)), x @ probes.T, assume_a="pos").T
    else:
        a = scipy.linalg.solve(x.T @ x + penalty * np.eye(x.shape[1]), probes.T, assume_a="pos").T @ x.T
    vectors = ((a[:, y == c], x[y == c]) for c in np.unique(y))
    return np.stack([-np.linalg.norm(probes - part @ rows, axis=1) / np.linalg.norm(part, axis=1) for part, rows in vectors], axis=1)


def lrc(x: Array, y: Array, probes: Array) -> Array:
    bases = [np.linalg.qr(x[y == c].T)[0] for c in np.unique(y)]
    explained = np.stack([((probes @ basis) ** 2).sum(1) for basis in bases], axis=1)
    return -np.sqrt(np.maximum((probes**2).sum(1)[:, None] - explained, 0))


def plda(x: Array, y: Array, probes: Array, axes: str = "400", shrink: str = "0.05", floor: str = "0") -> Array:
    z = principal(np.vstack([x, probes]), np.arange(len(x)), lambda values: min(int(axes), len(values)))
    sizes, known = np.bincount(y), z[: len(x)]
    means = np.stack([known[y == c].mean(0) for c in np.unique(y)])
    within = (known - means[y]).T @ (known - means[y]) / (len(x) - len(sizes))
    within = (1 - float(shrink)) * within + float(shrink) * np.trace(within) / len(within) * np.eye(len(within))
    e, v = scipy.linalg.eigh(means.T @ means / len(sizes) - within * np.mean(1 / sizes), within)
    e = np.maximum(e, 0) + float(floor)
    u = normalize(z @ v) * np.sqrt((e + 1).sum())
    own = u**2 @ (e**2 / (2 * (2 * e + 1) * (e + 1)))
    odds = u[len(x) :] * e / (2 * e + 1) @ u[: len(x)].T - own[len(x) :, None] - own[: len(x)]
    return best_of_each_class((odds + (e**2 / (2 * e + 1)).sum()) / np.linalg.norm(e * (e + 1) / (2 * e + 1)), y)


METHODS: dict[str, Callable[..., Array]] = {
    **{"pixels": pixels, "pca": pca, "2dpca": two_d_pca, "kpca": kpca, "lpp": lpp},
    **{"nearest": nearest, "crc": crc, "lrc": lrc, "plda": plda},
}


def parse(spec: str) -> tuple[str, dict[str, str]]:
    name, *pairs = spec.split(":")
    return name, dict(pair.split("=") for pair in pairs)


def apply(spec: str, *arrays: Array) -> Array:
    name, options = parse(spec)
    return METHODS[name](*arrays, **options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--size", default="native")
    parser.add_argument("--exclude")
    parser.add_argument("--project", required=True)
    parser.add_argument("--fit", required=True)
    parser.add_argument("--split", default="kfold:n=5")
    args = parser.parse_args()
    start = time.perf_counter()
    images, y = load(args.dataset, args.exclude, 2, None)
    images, correct, tested = resize(images, args.size) / 255, 0, 0
    fit, (projection, keys) = args.fit, parse(args.project)
    if projection == "2dpca" and fit == "nearest":  # which adds up the distances between its k columns
        fit += f":vectors={keys.get('k', 8)}"
    for train, test in split(parse(args.split), y):
        x = apply(args.project, images, train, y[train])
        correct += int((apply(fit, x[train], y[train], x[test]).argmax(1) == y[test]).sum())
        tested += len(test)
    result = {"project": args.project, "fit": args.fit, "correct": correct, "tested": tested}
    print(json.dumps({"seconds": time.perf_counter() - start, "results": [result]}))


if __name__ == "__main__":
    main()
