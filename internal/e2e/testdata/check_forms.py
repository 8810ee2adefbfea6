"""A dataset gives the same result in every form in which SciPy, NumPy, pandas, polars and pyarrow save it."""

import io
import json
import pickle
import unittest
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import scipy.sparse
from harness import counts, images, refusal, runpipe
from PIL import Image
from scipy.io import savemat

runpipe("synth faces --classes 12 --per-class 10 --size 12x14")
NAMES = pd.DataFrame([(f"synthetic-{c}/{i}.pgm", f"synthetic-{c}") for c in range(1, 13) for i in range(1, 11)], columns=["path", "label"])
PICTURES = (images("faces", NAMES["path"]) * 255).round().astype(np.uint8)
ROWS, MATLAB_ROWS = PICTURES.reshape(120, -1), PICTURES.transpose(0, 2, 1).reshape(120, -1)
PEOPLE, TRAIN = np.repeat(np.arange(1, 13), 10), np.arange(120) % 10 < 4
FRAME = NAMES.join(pd.DataFrame(ROWS / 255).add_prefix("f"))
LISTS = NAMES.assign(embedding=list(ROWS.astype(np.float32)))

NEAREST = counts("faces --project pixels --fit nearest")
OWN_SPLIT = counts("faces --project pixels --fit nearest --split first:train=4")
# The mean of two neighbouring rows is not that of two columns, so this grid tells a picture from its transpose.
GRID = "--size native,12x7 --project meansvd:k=4 --fit lda"
AS_IMAGES = counts(f"faces {GRID}")


def png(picture: np.ndarray) -> bytes:
    Image.fromarray(picture).save(file := io.BytesIO(), "png")
    return file.getvalue()


def mat(variables: dict[str, object], compress: bool = True) -> str:
    savemat("t.mat", variables, do_compression=compress)
    return "t.mat"


class Forms(unittest.TestCase):
    def same(self, line: str, want: list[tuple[int, int]] = NEAREST) -> None:
        with self.subTest(line):
            self.assertEqual(counts(f"{line} --fit nearest"), want)

    def test_parquet(self) -> None:
        for codec in ("none", "snappy", "gzip", "brotli", "zstd", "lz4"):
            pq.write_table(pa.table(LISTS), f"{codec}.parquet", compression=codec, row_group_size=50)
            self.same(f"{codec}.parquet")
        pq.write_table(pa.table(FRAME), "pages.parquet", data_page_version="2.0", data_page_size=64, write_batch_size=7)
        pq.write_table(pa.table(LISTS), "split.parquet", use_dictionary=False, use_byte_stream_split=["embedding.list.element"])
        FRAME.astype({"label": "category"}).sample(frac=1, random_state=1).to_parquet("shuffled.parquet")
        NAMES.assign(v=list(ROWS.astype(np.float16)), day=pd.Timestamp("2020-01-02"), ok=True).to_parquet("half.parquet")
        NAMES.assign(v=PICTURES.tolist(), box=[{"x": 1.5, "y": 2.5, "w": 3.5, "h": 4.5}] * 120).to_parquet("nested.parquet")
        pl.from_pandas(NAMES).with_columns(v=ROWS).write_parquet("polars.parquet")
        for name in ("pages", "split", "shuffled", "half", "nested", "polars"):
            self.same(f"{name}.parquet")
        self.same(Path("polars.parquet").rename("no-extension").name)

    def test_arrow_streams(self) -> None:
        pl.from_pandas(FRAME).cast({"label": pl.Categorical}).write_ipc_stream("polars.arrows", compression="zstd")
        table = pa.table(LISTS)
        with pa.ipc.new_stream("stream.arrow", table.schema) as stream:
            stream.write_table(table, max_chunksize=7)
        self.same("polars.arrows")
        self.same("stream.arrow")

    def test_csv(self) -> None:
        FRAME.to_csv("index.csv")
        FRAME.to_csv("german.csv", sep=";", decimal=",", index=False, encoding="utf-8-sig")
        FRAME.to_csv("excel.txt", sep="\t", index=False, encoding="utf-16")
        pd.DataFrame(ROWS).assign(label=PEOPLE).to_csv("bare.csv", index=False)
        pd.DataFrame({"person": PEOPLE, "pixels": [" ".join(map(str, row)) for row in ROWS]}).to_csv("spaced.csv", index=False)
        pl.from_pandas(FRAME).write_csv("polars.csv")
        for name in ("index.csv", "german.csv", "excel.txt", "bare.csv", "spaced.csv", "polars.csv"):
            self.same(name)

    def test_numpy(self) -> None:
        NAMES.to_csv("t.labels.csv", index=False)
        for array in (ROWS, ROWS / 255, np.asfortranarray(ROWS.astype(np.float32)), ROWS.astype(">i4")):
            np.save("t.npy", array)
            self.same("t.npy")
            self.assertEqual(counts(f"t.npy --shape 12x14 {GRID}"), AS_IMAGES)
        pd.Series(PEOPLE).to_csv("t.labels.csv")
        for array in (PICTURES, np.asfortranarray(PICTURES), PICTURES[..., None]):
            np.save("t.npy", array)
            self.assertEqual(counts(f"t.npy {GRID}"), AS_IMAGES)
        np.savetxt("t.labels.csv", PEOPLE, fmt="%d")
        self.assertIn("the header label", refusal("run t.npy"))

    def test_matlab(self) -> None:
        x, names = MATLAB_ROWS.astype(float), NAMES["label"].to_numpy(object)
        forms: list[dict[str, object]] = [
            {"fea": x, "gnd": PEOPLE[:, None].astype(float)},
            {"X": MATLAB_ROWS.T, "Y": PEOPLE, "height": 14, "note": "a face in each column"},
            {"data": {"faces": x / 255, "who": names}},
            {"fea": x, "labels": names.astype(str)},
            {"fea": x.astype(np.float32), "Y": np.eye(12)[PEOPLE - 1]},
        ]
        for i, variables in enumerate(forms):
            self.same(mat(variables, compress=i % 2 == 0))
            self.assertEqual(counts(f"t.mat --shape 12x14 {GRID}"), AS_IMAGES)
        for stack in (PICTURES.transpose(1, 2, 0), PICTURES):
            self.assertEqual(counts(f"{mat({'images': stack, 'ids': PEOPLE})} {GRID}"), AS_IMAGES)
        self.same(mat({"Xtrain": x[TRAIN], "ytrain": PEOPLE[TRAIN], "Xtest": x[~TRAIN], "ytest": PEOPLE[~TRAIN]}), OWN_SPLIT)
        sides = (x[TRAIN].T, PEOPLE[TRAIN], x[~TRAIN].T, PEOPLE[~TRAIN])
        for short in ("Tr_DAT trls Tt_DAT ttls", "Xtr ytr Xte yte"):
            self.same(mat(dict(zip(short.split(), sides))), OWN_SPLIT)
        cells = np.empty(120, object)
        cells[:] = list(PICTURES)
        self.assertIn("one array with cat", refusal(f"run {mat({'shots': cells, 'gnd': PEOPLE})}"))
        self.assertIn("full(fea)", refusal(f"run {mat({'fea': scipy.sparse.csc_array(x), 'gnd': PEOPLE})}"))
        self.assertIn("fea (120x168), gnd (1x119)", refusal(f"run {mat({'fea': x, 'gnd': PEOPLE[1:]})}"))

    def test_an_array_whose_axes_are_as_long_as_its_labels(self) -> None:
        padded = np.pad(PICTURES, [(0, 0), (0, 0), (0, 108)])
        for array, axis in ((padded, "first"), (padded.transpose(2, 1, 0), "last")):
            self.assertIn("X.first_axis", refusal(f"run {mat({'X': array, 'y': PEOPLE})}"))
            self.same(f"t.mat --features X.{axis}_axis --project pixels")
        square = counts(f"{mat({'fea': ROWS[:, :120], 'gnd': PEOPLE})} --fit nearest")
        self.assertIn("--features", refusal(f"run {mat({'X': ROWS[:, :120].T, 'y': PEOPLE})}"))
        self.same("t.mat --features X.last_axis", square)
        x = ROWS[:, 60:108]  # which is square in training alone
        want = counts(f"{mat({'X': x, 'y': PEOPLE})} --fit nearest --split first:train=4")
        for train, test in ((x[TRAIN], x[~TRAIN]), (x[TRAIN].T, x[~TRAIN].T)):
            self.same(mat({"Xtrain": train, "ytrain": PEOPLE[TRAIN], "Xtest": test, "ytest": PEOPLE[~TRAIN]}), want)

    def test_a_matlab_files_own_split_is_the_default(self) -> None:
        train, test = np.flatnonzero(TRAIN) + 1, np.flatnonzero(~TRAIN) + 1
        for split in ({"trainIdx": train, "testIdx": test}, {"testIdx": test}, {"trainIdx": TRAIN, "testIdx": ~TRAIN}):
            self.same(mat({"fea": ROWS, "gnd": PEOPLE, **split}), OWN_SPLIT)
        self.same("t.mat --split kfold")
        self.assertIn("start at 1", runpipe(f"run {mat({'fea': ROWS, 'gnd': PEOPLE, 'trainIdx': train - 1})} --fit nearest")["notes"][0])

    def test_published_splits_number_the_files_own_rows(self) -> None:
        order = np.random.default_rng(1).permutation(120)
        mat({"fea": ROWS[order], "gnd": PEOPLE[order]})
        Path("splits").mkdir()
        numbers = np.arange(1, 121)
        savemat("splits/2.mat", {"trainIdx": numbers[TRAIN[order]], "testIdx": numbers[~TRAIN[order]]})
        savemat("splits/10.mat", {"trainIdx": numbers[TRAIN[order]].astype(float)})
        self.same("t.mat --split file:path=splits/2.mat", OWN_SPLIT)
        self.same("t.mat --split file:path=splits", [(2 * OWN_SPLIT[0][0], 2 * OWN_SPLIT[0][1])])
        savemat("mask.mat", {"trainIdx": TRAIN[order], "testIdx": ~TRAIN[order]})
        self.same("t.mat --split file:path=mask.mat", OWN_SPLIT)
        savemat("zero.mat", {"trainIdx": numbers - 1})
        self.assertIn("start at 1", refusal("run t.mat --split file:path=zero.mat"))

    def test_folders_of_parts(self) -> None:
        LISTS.to_parquet("by-label", partition_cols=["label"])
        self.same("by-label")
        Path("hub/data").mkdir(parents=True)
        Path("hub/README.md").write_text("Faces")
        LISTS[TRAIN].to_parquet("hub/data/train-00000-of-00001.parquet")
        for i in range(2):
            LISTS[~TRAIN][i::2].to_parquet(f"hub/data/test-0000{i}-of-00002.parquet")
        self.same("hub", OWN_SPLIT)

    def test_encoded_pictures(self) -> None:
        cells = [{"bytes": png(picture), "path": Path(path).name} for picture, path in zip(PICTURES, NAMES["path"])]
        info = {"features": {"image": {"_type": "Image"}, "label": {"names": list(NAMES["label"].unique()), "_type": "ClassLabel"}}}
        table = pa.table({"image": cells, "label": PEOPLE - 1, "bbox": [[0, 0, 12, 14]] * 120})
        table = table.replace_schema_metadata({"huggingface": json.dumps({"info": info})})
        table = table.take(np.random.default_rng(2).permutation(120))
        pq.write_table(table, "pictures.parquet", row_group_size=50)
        with pa.ipc.new_stream("pictures.arrow", table.schema) as stream:
            stream.write_table(table)
        pl.from_pandas(NAMES).with_columns(photo=pl.Series([cell["bytes"] for cell in cells])).write_ipc("polars.arrow")
        for name in ("pictures.parquet", "pictures.arrow", "polars.arrow", "pictures.parquet"):
            self.assertEqual(counts(f"{name} {GRID}"), AS_IMAGES)
        self.assertEqual(counts("pictures.parquet --crop 10x10+1+2 --fit lda"), counts("faces --crop 10x10+1+2 --fit lda"))
        self.assertEqual(set(pd.read_feather(runpipe("export pictures.parquet --to e.arrow")["files"][0])["label"]), set(NAMES["label"]))
        LISTS.assign(image=cells).to_parquet("both.parquet")
        self.assertIn("--features", refusal("run both.parquet"))
        self.same("both.parquet --features embedding")
        self.assertEqual(counts(f"both.parquet --features image {GRID}"), AS_IMAGES)

    def test_two_ways_to_read_a_table(self) -> None:
        noise = list(np.random.default_rng(3).normal(size=(120, 168)))
        LISTS.rename(columns={"label": "person", "embedding": "a"}).assign(b=noise, category=PEOPLE % 2).to_parquet("two.parquet")
        self.assertIn("--features", refusal("run two.parquet"))
        self.assertIn("--label-column", refusal("run two.parquet --features a"))
        self.same("two.parquet --features a --label-column person")

    def test_a_table_without_features_lists_images(self) -> None:
        NAMES.assign(path="faces/" + NAMES["path"], bbox=[[0, 0, 12, 14]] * 120).to_parquet("list.parquet")
        self.assertEqual(counts(f"list.parquet {GRID}"), AS_IMAGES)

    def test_further_columns_travel(self) -> None:
        session = np.where(TRAIN, 1, 2)
        FRAME.assign(session=session).to_parquet("sessions.parquet")
        NAMES[["path"]].assign(session=session).to_parquet("meta.parquet")
        for dataset in ("sessions.parquet", "faces --meta meta.parquet"):
            exported = pd.read_parquet(runpipe(f"export {dataset} --to out.parquet")["files"][0])
            self.assertEqual(exported["session"].tolist(), session.tolist())

    def test_what_is_not_supported_is_named(self) -> None:
        Path("t.pkl").write_bytes(pickle.dumps(ROWS))
        np.savez("t.npz", x=ROWS)
        Path("new.mat").write_bytes(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + bytes(384) + b"\x89HDF\r\n\x1a\n")
        Path("lfs.parquet").write_text("version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n")
        runpipe("train faces --fit lda --to t.model")
        named = {"t.pkl": "pickle", "t.npz": ".npz", "new.mat": "'-v7'", "lfs.parquet": "git lfs pull", "t.model": "a runpipe model"}
        for name, words in named.items():
            for line in (f"run {name}", f"inspect {name}", f"run faces --meta {name}", f"run faces --split file:path={name}"):
                self.assertIn(words, refusal(line))


unittest.main()
