"""Tables written by pandas and polars serve as a dataset, as images and as a projection."""

import unittest
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from harness import counts, images, refusal, runpipe, values
from numpy.testing import assert_allclose

runpipe("synth faces --classes 12 --per-class 10 --size 12x14")
NAMES = pd.DataFrame([(f"synthetic-{c}/{i}.pgm", f"synthetic-{c}") for c in range(1, 13) for i in range(1, 11)], columns=["path", "label"])
PIXELS = images("faces", NAMES["path"]).reshape(len(NAMES), -1)
NEAREST = counts("faces --project pixels --fit nearest")


def frame(x: np.ndarray = PIXELS) -> pd.DataFrame:
    return NAMES.join(pd.DataFrame(x).add_prefix("f"))


def save(table: pd.DataFrame, path: str = "t.arrow") -> str:
    table.to_feather(path)
    return path


class Tables(unittest.TestCase):
    def test_a_table_is_a_dataset(self) -> None:
        people = np.repeat(np.arange(12), 10)
        for name, table in {
            "columns": frame(),
            "shuffled, with its index": frame().sample(frac=1, random_state=1),
            "float32": frame(PIXELS.astype(np.float32)),
            "bytes": frame((PIXELS * 255).round().astype(np.uint8)),
            "lists": NAMES.assign(embedding=list(PIXELS)),
            "no paths": frame().drop(columns="path"),
            "numbers as labels": frame().assign(label=people),
            "categories": frame().astype({"label": "category"}),
            "a column that would give the label away": frame().assign(subject_id=people * 1000),
            "roles that are no sides": frame().assign(role="actor"),
        }.items():
            with self.subTest(name):
                self.assertEqual(counts(f"{save(table)} --fit nearest"), NEAREST)
        pl.DataFrame({"path": NAMES["path"].tolist(), "label": NAMES["label"].tolist(), "x": PIXELS}).write_ipc("polars.arrow")
        self.assertEqual(counts("polars.arrow --fit nearest"), NEAREST)

    def test_roles_are_the_split(self) -> None:
        table = frame().assign(role=np.where(np.arange(120) % 10 < 4, "train", "test")).sample(frac=1, random_state=2)
        self.assertEqual(counts(f"{save(table)} --fit nearest"), counts("faces --project pixels --fit nearest --split first:train=4"))

    def test_repeated_rows_are_twins(self) -> None:
        x = PIXELS.copy()
        x[9] = x[0]
        self.assertEqual(counts(f"{save(frame(x))} --fit nearest --split first:train=5")[0][1], 59)

    def test_rows_as_images(self) -> None:
        grid = "--size native,6x7 --project meansvd:k=4 --fit lda --fit flmc"
        want = counts(f"faces {grid}")
        for x in (PIXELS, PIXELS.astype(np.float32), (PIXELS * 255).round().astype(np.uint8), (PIXELS * 65535).round()):
            self.assertEqual(counts(f"{save(frame(x))} --shape 12x14 {grid}"), want)
        self.assertIn("168 values", refusal("run t.arrow --shape 12x12"))
        self.assertIn("--shape", refusal("run t.arrow --project meansvd"))
        self.assertIn("not grey levels", refusal(f"run {save(frame(PIXELS - 0.5))} --shape 12x14"))

    def test_a_hot_pixel_does_not_hide_the_depth(self) -> None:
        x = (PIXELS * 4095).round()
        x[3, 5] = 30000
        runpipe(f"export {save(frame(x))} --shape 12x14 --project pixels --to hot.arrow")
        assert_allclose(values(pd.read_feather("hot.arrow")), np.minimum(x / 4095, 1))

    def test_a_table_is_a_projection(self) -> None:
        shuffled = frame().drop(columns="label").sample(frac=1, random_state=3)
        for name, table in {
            "shuffled": shuffled,
            "absolute paths": shuffled.assign(path="/data/faces/" + shuffled["path"]),
            "Windows paths": shuffled.assign(path="C:\\faces\\" + shuffled["path"].str.replace("/", "\\")),
            "further rows": pd.concat([frame(PIXELS[::-1]).assign(path="extra/" + NAMES["path"]).drop(columns="label"), shuffled]),
        }.items():
            with self.subTest(name):
                self.assertEqual(counts(f"faces --project table:path={save(table)} --fit nearest"), NEAREST)
        self.assertIn("no row for 1 of the 120", refusal(f"run faces --project table:path={save(shuffled[1:])}"))
        twice = pd.concat([shuffled.assign(path=folder + shuffled["path"]) for folder in ("a/", "b/")])
        self.assertIn("two rows for", refusal(f"run faces --project table:path={save(twice)}"))

    def test_a_changed_table_is_not_taken_from_the_cache(self) -> None:
        self.assertEqual(counts(f"faces --project table:path={save(frame())} --fit nearest"), NEAREST)
        noise = np.random.default_rng(1).normal(size=PIXELS.shape)
        self.assertLess(counts(f"faces --project table:path={save(frame(noise))} --fit nearest")[0][0], 30)

    def test_a_join_from_an_experiment_file(self) -> None:
        Path("study").mkdir()
        mine = np.random.default_rng(2).normal(size=(120, 3))
        save(frame(mine), "study/mine.arrow")
        Path("study/e.toml").write_text('dataset = "../faces"\nproject = ["pixels+table:path=mine.arrow:weight=0.25"]\n')
        runpipe("export study/e.toml --to joined.arrow")
        unit = [x / np.linalg.norm(x, axis=1, keepdims=True) for x in (PIXELS, mine)]
        assert_allclose(values(pd.read_feather("joined.arrow")), np.hstack([unit[0], 0.5 * unit[1]]), atol=1e-12)
        run = runpipe("run study/e.toml --fit lda")
        want = counts("faces --project pixels+table:path=study/mine.arrow:weight=0.25 --fit lda")
        self.assertEqual(counts("study/e.toml --fit lda"), want)
        self.assertEqual(counts(f"{run['out']}/experiment.toml"), want)

    def test_unit_rows_score_as_well_as_scaled_ones(self) -> None:
        unit = PIXELS / np.linalg.norm(PIXELS, axis=1, keepdims=True)
        fits = "--fit lda --fit flmc --fit svm --fit svm:kernel=rbf"
        want = counts(f"{save(frame(unit * 64))} {fits}")
        self.assertEqual(counts(f"{save(frame(unit))} {fits}"), want)
        self.assertGreater(min(correct for correct, _ in want[:3]), 90)

    def test_misused_folds_and_gaps(self) -> None:
        folds = [pd.read_feather(path) for path in runpipe("export faces --fit lda --split kfold:n=3 --to lda.arrow")["files"]]
        self.assertIn("do not stack folds", refusal(f"run {save(pd.concat(folds))}"))
        self.assertIn("the accuracy is too high", " ".join(runpipe(f"run {save(folds[0])} --split kfold:n=3")["notes"]))
        self.assertNotIn("notes", runpipe("run t.arrow --fit lda"))
        gap = frame()
        gap.loc[5, "f3"] = np.nan
        self.assertIn('row 5, column "f3"', refusal(f"run {save(gap)}"))
        self.assertIn("is called label", refusal(f"run {save(frame().drop(columns='label'))}"))


unittest.main()
