"""Every table that runpipe writes opens in pandas, polars and pyarrow, and holds the numbers that NumPy gets."""

import csv
import itertools
import shutil
import unittest
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import scipy.linalg
from harness import images, runpipe, values
from numpy.testing import assert_allclose, assert_array_equal


def setUpModule() -> None:
    runpipe("synth faces --classes 8 --per-class 9 --size 20x24")


def read(path: str | Path) -> pd.DataFrame:
    """Open a table with all three libraries, which must agree."""
    match Path(path).suffix:
        case ".arrow":
            frame, polars, arrow = pd.read_feather(path), pl.read_ipc(path), pa.ipc.open_file(path).read_all()
        case ".parquet":
            frame, polars, arrow = pd.read_parquet(path), pl.read_parquet(path), pa.parquet.read_table(path)
        case _:
            frame, polars, arrow = pd.read_csv(path, float_precision="round_trip"), pl.read_csv(path), pa.csv.read_csv(path)
    arrow.validate(full=True)
    assert list(frame) == polars.columns == arrow.column_names and len(frame) == len(polars) == len(arrow), path
    for name in frame.dropna(axis="columns"):
        cells = [cell.tolist() if isinstance(cell, np.ndarray) else cell for cell in frame[name].tolist()]
        assert cells == polars[name].to_list() == arrow[name].to_pylist(), (path, name)
    return frame


def export(line: str, suffix: str = "arrow") -> list[pd.DataFrame]:
    files = runpipe(f"export {line} --to out.{suffix}")["files"]
    if suffix != "npy":
        return [read(file) for file in files]
    return [read(labels).join(pd.DataFrame(np.load(matrix)).add_prefix("f")) for matrix, labels in zip(files[::2], files[1::2])]


def training(table: pd.DataFrame) -> np.ndarray:
    return (table["role"] == "train").to_numpy() if "role" in table else np.ones(len(table), bool)


def meansvd(pictures: np.ndarray, mean: np.ndarray, k: int) -> np.ndarray:
    u, _, vt = np.linalg.svd(mean)
    return (u[:, :k].T @ pictures @ vt[:k].T).reshape(len(pictures), -1)


def assert_same_up_to_sign(got: np.ndarray, want: np.ndarray) -> None:
    assert_allclose(got, want * np.sign((got * want).sum(0)), atol=1e-8)


class Exports(unittest.TestCase):
    def test_formats_hold_the_same_table(self) -> None:
        for flags, files, texts, width in [
            ("", 1, ["path", "label"], 49),
            ("--project pixels --size 5x6", 1, ["path", "label"], 30),
            ("--split kfold:n=3", 3, ["path", "label", "role"], 49),
            ("--fit lda --split first:train=5", 1, ["path", "label", "role"], 7),
            ("--fit msd:dims=2 --all", 1, ["path", "label"], 2),
        ]:
            want = export(f"faces {flags}")
            self.assertEqual([table.shape for table in want], [(72, len(texts) + width)] * files)
            self.assertEqual(list(want[0]), texts + [f"f{i}" for i in range(width)])
            self.assertEqual(values(want[0]).dtype, np.float64)
            for suffix in ("parquet", "csv", "npy"):
                for got, table in zip(export(f"faces {flags}", suffix), want, strict=True):
                    pd.testing.assert_frame_equal(got, table, check_exact=True)

    def test_every_layout_type_and_format_holds_the_pixels(self) -> None:
        forms = [(suffix, "columns") for suffix in ("arrow", "parquet", "csv", "npy")] + [("arrow", "list"), ("parquet", "list")]
        for (suffix, layout), dtype in itertools.product(forms, ("float64", "float32")):
            with self.subTest(suffix=suffix, layout=layout, dtype=dtype):
                table = export(f"faces --project pixels --layout {layout} --dtype {dtype}", suffix)[0]
                got = np.stack(table["features"].tolist()) if layout == "list" else values(table)
                self.assertEqual(got.dtype, "float64" if suffix == "csv" else dtype)
                assert_allclose(got, images("faces", table["path"]).reshape(72, -1), rtol=float(4 * np.finfo(dtype).eps))

    def test_formats_hold_the_same_scores(self) -> None:
        arrow, parquet, text = (export("faces --scores --split kfold:n=3", suffix)[0] for suffix in ("arrow", "parquet", "csv"))
        self.assertEqual(list(arrow), ["fold", "path", "label", "candidate", "genuine", "score"])
        self.assertEqual(len(arrow), 72 * 8)
        assert_array_equal(arrow["genuine"], arrow["label"] == arrow["candidate"])
        pd.testing.assert_frame_equal(parquet, arrow, check_exact=True)
        pd.testing.assert_frame_equal(text, arrow, check_exact=True, check_dtype=False)

    def test_a_table_of_many_batches(self) -> None:
        runpipe("synth many --classes 3 --per-class 1500 --size 20x24")
        runpipe("export many --project pixels --to many.npy")
        names = pd.read_csv("many.labels.csv")
        want = images("many", names["path"]).reshape(4500, -1)
        assert_allclose(np.load("many.npy"), want, rtol=1e-15)
        readers = [("arrow", pd.read_feather), ("parquet", pd.read_parquet), ("parquet", lambda path: pl.read_parquet(path).to_pandas())]
        for suffix, reader in readers:
            table = reader(runpipe(f"export many --project pixels --to many.{suffix}")["files"][0])
            assert_array_equal(table[["path", "label"]], names)
            assert_allclose(values(table), want, rtol=1e-15)

    def test_features_are_learned_from_the_training_rows_alone(self) -> None:
        for flags in ("", "--split kfold:n=3", "--split openset:n=3", "--split first:train=4 --mirror"):
            for table in export(f"faces --project meansvd:k=5 {flags}"):
                pictures = images("faces", table["path"])
                mean = pictures[training(table)].mean(0)
                if "--mirror" in flags:  # the copies count in the mean, but get no rows
                    mean = (mean + mean[:, ::-1]) / 2
                self.assertEqual(len(table), 72)
                want = meansvd(pictures, mean, 5)
                assert_same_up_to_sign(values(table), want)
                if flags:
                    self.assertFalse(np.allclose(abs(want), abs(meansvd(pictures, pictures.mean(0), 5)), atol=1e-4))

    def test_folds_test_each_image_once(self) -> None:
        tested = pd.concat(export("faces --split kfold:n=3")).query("role == 'test'")
        self.assertEqual((len(tested), tested["path"].nunique()), (72, 72))

    def test_coordinates_are_fishers(self) -> None:
        settings = "faces --project meansvd:k=3 --split kfold:n=3"
        for features, coordinates in zip(export(settings), export(f"{settings} --fit lda:shrink=0:dims=4"), strict=True):
            x, train = values(features), training(features)
            means = pd.DataFrame(x[train]).groupby(features["label"][train].to_numpy()).transform("mean").to_numpy()
            within, between = x[train] - means, means - x[train].mean(0)
            directions = scipy.linalg.eigh(between.T @ between, within.T @ within)[1][:, ::-1][:, :4]
            got, want = values(coordinates), x @ (directions / np.linalg.norm(directions, axis=0))
            assert_same_up_to_sign(got - got.mean(0), want - want.mean(0))

    def test_settings_are_in_the_metadata(self) -> None:
        for suffix, schema in (("arrow", lambda path: pa.ipc.open_file(path).schema), ("parquet", pa.parquet.read_schema)):
            metadata = schema(runpipe(f"export faces --fit lda --split kfold:n=2 --to m.{suffix}")["files"][1]).metadata
            got = [metadata[key].decode() for key in (b"dataset", b"size", b"fold", b"learned_from", b"split")]
            self.assertEqual(got, ["faces", "20x24", "1", "labels", "kfold:n=2"])
            self.assertIn(b"k=7", metadata[b"project"])

    def test_a_runs_own_tables(self) -> None:
        run = runpipe("run faces --project meansvd:k=4 --fit lda:dims=1,7 --fit flmc --split kfold:n=3 --artifacts own")
        results, predictions = read(Path(run["out"], "results.csv")), read(Path(run["out"], "predictions.arrow"))
        for cell, row in zip(run["results"], results.itertuples(), strict=True):
            rows = predictions[predictions["fit"] == cell["fit"]]
            right = rows["label"] == rows["predicted"]
            assert_array_equal(right, rows["rank"] == 1)
            self.assertEqual((right.sum(), len(rows)), (cell["correct"], cell["tested"]))
            self.assertEqual((row.fit, row.correct, row.accuracy), (cell["fit"], cell["correct"], cell["accuracy"]))
        cached = [read(path) for path in Path("own").glob("cache-v1/*/project.*.arrow")]
        self.assertEqual(len(cached), 3)
        for table in export("faces --project meansvd:k=4 --split kfold:n=3"):
            self.assertEqual(sum(table.equals(other) for other in cached), 1)

    def test_hostile_labels_stay_text(self) -> None:
        formulas = ["=1+1", "@SUM(A1)", "+cmd|x", "-2+3"]
        labels = [*formulas, 'a,"b"', "007", "李 <b>", "two\nlines"]
        for i, label in enumerate(labels):
            shutil.copytree(f"faces/synthetic-{i + 1}", Path("hostile", label))
        exact = [*export("hostile"), *export("hostile", "parquet"), *export("hostile --scores"), *export("hostile --scores", "parquet")]
        for table in [*exact, read(Path(runpipe("run hostile --fit lda")["out"], "predictions.arrow"))]:
            self.assertEqual(set(table["label"]), set(labels))
            assert_array_equal([path.split("/")[0] for path in table["path"]], table["label"])
        for flags in ("--to h.csv", "--to h.npy", "--scores --to h.csv"):
            with open(runpipe(f"export hostile {flags}")["files"][-1], newline="", encoding="utf-8") as file:
                rows = list(csv.DictReader(file))
            self.assertEqual({row["label"] for row in rows}, {"'" * (label in formulas) + label for label in labels})
            self.assertFalse([row for row in rows for name in ("path", "candidate") if row.get(name, "").startswith(tuple("=@+-"))])


unittest.main()
