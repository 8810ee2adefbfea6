"""Operating points and their subgroups, against sorting every score in NumPy. The argument is a check's name."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness import refusal, runpipe


def drawn(people: int, each: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Writes t.parquet, in which the people of the site "near" look more alike than the others."""
    random = np.random.default_rng(people)
    label = np.repeat(np.arange(people), each)
    x = random.normal(size=(people, 24))[label] + 0.8 * random.normal(size=(len(label), 24)) + 0.5 * (label % 3 == 0)[:, None]
    table = pd.DataFrame({"path": [f"p{person}/{row}" for row, person in enumerate(label)], "label": label})
    table["site"] = np.where(label % 3 == 0, "near", "far")
    table["quality"] = random.random(len(label))
    table.assign(embedding=list(x)).to_parquet("t.parquet")
    return table, x


def agree(cell: Any, kind: str, score: np.ndarray, same: np.ndarray, site: np.ndarray) -> list[float]:  # noqa: ANN401
    """Checks a cell's rates of one kind, and those of each site. A score's site is empty if its sides differ. Returns the rates."""
    impostors = np.sort(score[~same])[::-1]
    whole = [rate for rate in cell["rates"] if rate["kind"] == kind]
    for rate in whole:
        threshold = impostors[int(rate["at"] * len(impostors) + 1e-9)]
        assert abs(rate["threshold"] - threshold) < 1e-6 * max(1, abs(threshold)), (rate, threshold)
        parts = [(rate, np.ones(len(score), bool))]
        for part in cell.get("slices", []):
            if part["column"] == "site" and part["value"] != "(mixed)":
                parts += [(own, site == part["value"]) for own in part["rates"] if (own["kind"], own["at"]) == (kind, rate["at"])]
        assert len(parts) == 3, parts
        for got, within in parts:
            accepted = score > threshold
            want = (accepted[within & same].mean(), accepted[within & ~same].mean(), (within & ~same).sum())
            assert (got["true_accept"], got["false_accept"], got["impostors"]) == want, (got, want)
            assert got["low"] <= got["true_accept"] <= got["high"], got
    return [rate["at"] for rate in whole]


def identify(table: pd.DataFrame, x: np.ndarray, flags: str) -> tuple[Any, list[float]]:
    """Checks the pairs of each tested image with each known person, who is as near as their nearest training image."""
    run = runpipe(f"run t.parquet --fit nearest --by site --keep-duplicates {flags}")
    tests = pd.read_feather(Path(run["out"], "predictions.arrow"))
    label, site, scores, same, sites = table.label.to_numpy(), table.site.to_numpy(str), [], [], []
    for _, fold in tests.groupby("fold"):
        tested = table.path.isin(fold.path).to_numpy()
        unit = np.sqrt(x[~tested].var(axis=0).mean())
        a, b = x[tested] / unit, x[~tested] / unit
        distances = np.sqrt((a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * a @ b.T)
        known, starts = np.unique(label[~tested], return_index=True)
        scores.append(-np.minimum.reduceat(distances, starts, axis=1).astype("f").ravel())
        same.append((label[tested, None] == known).ravel())
        sites.append(np.where(site[tested, None] == site[~tested][starts], site[tested, None], "").ravel())
    return run, agree(run["results"][0], "pairs", np.concatenate(scores), np.concatenate(same), np.concatenate(sites))


def kfold() -> None:
    table, x = drawn(60, 5)
    run, rates = identify(table, x, "--by site,quality:bins=2 --name a")
    assert rates == [0.1, 0.01, 0.001], rates
    cell = run["results"][0]
    halves = table.groupby(["site", pd.qcut(table.quality, 2)], observed=True).size()
    assert sorted(part["tested"] for part in cell["slices"] if part["column"] != "site") == sorted(halves)
    near, far = (next(part for part in cell["slices"] if part["value"] == site)["rates"][0] for site in ("near", "far"))
    gap = cell["gaps"][0]["false_accept"]
    assert gap["ratio"] == max(near["false_accept"], far["false_accept"]) / min(near["false_accept"], far["false_accept"]), gap

    written = pd.read_csv(Path(run["out"], "rates.csv"))
    assert np.allclose(written[written.column.isna()].true_accept, [rate["true_accept"] for rate in cell["rates"]])
    assert set(pd.read_feather(Path(run["out"], "curves.arrow")).curve) == {"cmc", "roc", "det"}
    named, rates = identify(table, x, "--false-accept 1e-9,2e-3 --name b")
    assert rates == [0.002] and any("1e-9 is left out" in note for note in named["notes"]), named
    figure = runpipe("compare b b --metric tar@0.002")["cells"][0]["figures"][0]
    assert abs(figure["a"] - named["results"][0]["rates"][0]["true_accept"]) < 1e-12, figure
    assert "--false-accept 2e-3" in refusal("compare a b --metric tar@0.002")


def large() -> None:
    """These folds count their impostors in a histogram, and search in 16 bits."""
    table, x = drawn(400, 4)
    assert identify(table, x, "--split kfold:n=2")[1] == [0.01, 0.001, 0.0001, 0.00001]
    assert identify(table, x, "--split kfold:n=2 --false-accept 0.1,1e-4")[1] == [0.1, 0.0001]


def openset() -> None:
    drawn(80, 5)
    run = runpipe("run t.parquet --fit nearest --by site --split openset")
    tests = pd.read_feather(Path(run["out"], "predictions.arrow"))
    score = np.where(tests["rank"] > 1, -np.inf, tests.score)
    assert agree(run["results"][0], "strangers", score, tests["rank"].to_numpy() > 0, tests.site.to_numpy(str)) == [0.1, 0.01]


def pairs(split: str = "pairs:path=pairs.csv") -> None:
    table, x = drawn(50, 4)
    a, b = np.triu_indices(len(x), 1)
    label, site, path = table.label.to_numpy(), table.site.to_numpy(str), table.path.to_numpy()
    same = label[a] == label[b]
    pd.DataFrame({"path1": path[a], "path2": path[b], "same": same.astype(int), "fold": (a + b) % 3}).to_csv("pairs.csv", index=False)
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    run = runpipe(f"run t.parquet --fit cosine --by site --split {split}")
    rates = agree(run["results"][0], "pairs", (x[a] * x[b]).sum(1), same, np.where(site[a] == site[b], site[a], ""))
    assert rates == [0.1, 0.01, 0.001], rates


if __name__ == "__main__":
    {"kfold": kfold, "large": large, "openset": openset, "pairs": pairs, "allpairs": lambda: pairs("allpairs")}[sys.argv[1]]()
