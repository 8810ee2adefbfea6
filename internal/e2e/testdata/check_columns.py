"""A table's columns keep their types, one that is not used stops nothing, and a refusal names its cause."""

import datetime
import decimal
import io
import pickle
import unittest
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
from harness import counts, refusal, runpipe
from PIL import Image
from scipy.io import savemat

PEOPLE = np.repeat(np.arange(4), 5)
ROWS = 9 * np.eye(4, 8)[PEOPLE] + np.random.default_rng(0).normal(size=(20, 8))
FRAME = pd.DataFrame({"label": PEOPLE, "embedding": list(ROWS)})
ALL_RIGHT = [(20, 20)]


class Columns(unittest.TestCase):
    def test_numbers_stay_numbers(self) -> None:
        facts = {"age": np.arange(20) << 40, "quality": np.arange(20.0), "hat": PEOPLE > 1, "code": PEOPLE.astype(str)}
        FRAME.assign(**facts).to_parquet("t.parquet")
        runpipe("run t.parquet --fit nearest --out out")
        runpipe("export t.parquet --to features.parquet")
        runpipe("export t.parquet --fit nearest --scores --to scores.arrow")
        for frame in (pd.read_feather("out/predictions.arrow"), pd.read_parquet("features.parquet"), pd.read_feather("scores.arrow")):
            self.assertEqual([frame[name].dtype.kind for name in facts], list("ifbO"))
            self.assertEqual(set(frame["age"]), set(facts["age"]))
        runpipe("synth faces --classes 2 --per-class 2")
        runpipe("export faces --align auto --to aligned.arrow")
        self.assertEqual(pd.read_feather("aligned.arrow")["face_x"].dtype.kind, "f")

    def test_unused_columns_stop_nothing(self) -> None:
        table = pa.table(FRAME)
        for name, value, kind in (
            ("when", 0, pa.timestamp("ms", "Nowhere/Land")),
            ("price", decimal.Decimal("1.5"), pa.decimal128(4, 1)),
            ("took", datetime.timedelta(1), pa.duration("ms")),
            ("tags", [("a", 1)], pa.map_(pa.string(), pa.int8())),
            ("role", ["a"], pa.list_(pa.string())),
            ("nothing", None, pa.null()),
        ):
            table = table.append_column(name, pa.array([value] * 20, kind))
        pyarrow.feather.write_feather(table, "odd.arrow")
        pq.write_table(table, "odd.parquet")
        for name in ("odd.arrow", "odd.parquet"):
            self.assertEqual(counts(f"{name} --fit nearest"), ALL_RIGHT)

    def test_a_row_without_features_is_a_bad_file(self) -> None:
        FRAME.assign(embedding=[None, *ROWS[1:7], [], *ROWS[8:]]).to_parquet("gaps.parquet")
        self.assertIn("null or empty", refusal("run gaps.parquet"))
        self.assertEqual(counts("gaps.parquet --fit nearest --skip-bad"), [(18, 18)])

    def test_the_labels_of_an_array(self) -> None:
        np.save("t.npy", ROWS)
        np.savetxt("t.labels.csv", PEOPLE, header="label")
        self.assertEqual(counts("t.npy --fit nearest"), ALL_RIGHT)
        for labels in (PEOPLE, [f"Ann Lee {person}" for person in PEOPLE]):
            pd.Series(labels).to_csv("t.labels.csv", index=False)
            self.assertEqual(counts("t.npy --fit nearest"), ALL_RIGHT)
        np.lib.format.open_memmap("long.npy", "w+", np.uint8, (20_000_001, 1))
        self.assertIn("20 million rows", refusal("run long.npy"))

    def test_refusals_name_the_cause(self) -> None:
        FRAME.assign(embedding=[str(row) for row in ROWS], age=1.5).to_feather("text.arrow")
        self.assertIn('"embedding" holds text', refusal("run text.arrow"))

        Image.new("L", (4, 4)).save(file := io.BytesIO(), "png")
        pd.DataFrame({"left": [file.getvalue()] * 20, "right": file.getvalue(), "label": PEOPLE % 2}).to_parquet("pairs.parquet")
        Path("pairs.bin").write_bytes(pickle.dumps(([file.getvalue()] * 2, [True])))
        for name in ("pairs.parquet", "pairs.bin"):
            self.assertIn("--split pairs", refusal(f"run {name}"))

        savemat("hot.mat", {"featureMat": ROWS.T, "labelMat": np.eye(4)[PEOPLE].T})
        self.assertIn("--label-column labelMat", refusal("run hot.mat"))
        self.assertEqual(counts("hot.mat --fit nearest --label-column labelMat"), ALL_RIGHT)

        # In the footer, a column's codec follows its name. Here 7, LZ4_RAW, becomes 5, the retired LZ4.
        FRAME.to_parquet("lz4.parquet", compression="lz4")
        Path("lz4.parquet").write_bytes(Path("lz4.parquet").read_bytes().replace(b"label\x15\x0e", b"label\x15\x0a"))
        self.assertIn("codec LZ4, which Parquet has retired", refusal("run lz4.parquet"))


unittest.main()
