"""Writes the tables in this folder, as users' libraries write them. The numbers are made up."""

import os
import pathlib
from collections.abc import Sequence

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from pyarrow import parquet
from scipy.io import savemat

os.chdir(pathlib.Path(__file__).parent)
x = np.arange(6.0).reshape(3, 2)
paths, labels = ["ann/a rather long name.png", "ann/2.png", "李/1.png"], ["ann", "ann", "李"]


def frame(dtype: type = float, columns: Sequence[str] = ("f0", "f1"), **more: object) -> pd.DataFrame:
    return pd.DataFrame(x.astype(dtype), columns=list(columns)).assign(**{"path": paths, "label": labels, **more})


frame(np.float32, label=pd.Categorical(labels)).to_feather("lz4.arrow", compression="lz4")
frame(np.uint8, fold=[0, 1, 0], role=["train", "test", "train"]).to_feather("zstd.arrow", compression="zstd", chunksize=2)
frame(np.float16, ["0", "1"], label=[7, 7, 10]).drop(columns="path").set_axis([5, 3, 9]).to_feather("numbered.arrow")
frame(int, ["width", "height"], id=[1, 2, 3]).drop(columns="label").set_index("path").to_feather("named.arrow")
pd.DataFrame({"path": paths, "label": labels, "embedding": list(x), "age": 30}).to_feather("lists.arrow")
pl.DataFrame({"path": paths, "label": pl.Series(labels, dtype=pl.Categorical), "v": x}).write_ipc("polars.arrow")
pl.from_pandas(frame()).write_ipc("polars-lz4.arrow", compression="lz4")  # with block checksums, unlike pandas

frame(f1=[1, 3, np.inf]).to_feather("bad-inf.arrow")
frame(f0=[0, None, 4]).to_feather("bad-null.arrow")
frame(f1=["1", "3", "5"]).to_feather("bad-text.arrow")
frame(label=["a", None, "b"]).to_feather("bad-label.arrow")
frame(path=["a", "b", "a"]).to_feather("bad-repeat.arrow")
frame().iloc[:0].to_feather("bad-empty.arrow")
pd.DataFrame({"v": [[1.0, 2.0], [3.0]]}).to_feather("bad-ragged.arrow")

lists = pl.DataFrame({"path": paths, "label": labels, "v": x})
lists.write_ipc_stream("stream.arrow")
lists.write_parquet("polars.parquet")
frame(np.float32, camera=["a", None, "b"]).to_parquet("pandas.parquet", row_group_size=2)
np.save("array.npy", np.asfortranarray(x.astype(">f4")))
frame()[["path", "label"]].to_csv("array.labels.csv")
names = {"path": np.array(paths, dtype=object), "gnd": np.array(labels, dtype=object)}
for name, version in [("deltas-1.parquet", "1.0"), ("deltas-2.parquet", "2.0")]:
    parquet.write_table(
        pa.table({"path": paths, "label": labels, "v": x.astype(int).tolist()}),
        name,
        data_page_version=version,
        compression="none",
        use_dictionary=False,
        column_encoding={"path": "DELTA_BYTE_ARRAY", "label": "DELTA_LENGTH_BYTE_ARRAY", "v.list.element": "DELTA_BINARY_PACKED"},
    )
frame().to_parquet("checksums.parquet", compression=None, write_page_checksum=True, write_statistics=False)
pd.DataFrame({"s": [{"f0": 0, "f1": 1}, None, {"f0": 4, "f1": 5}]}).to_feather("bad-struct.arrow")
savemat("long-labels.mat", {"fea": x, "gnd": np.array([1, 1, 2]) + 2**60})
savemat("bad-complex.mat", {"X": np.ones((3, 4)) * 1j, "age": x, "gnd": [1, 1, 2]})
savemat("rows.mat", {"fea": x, **names})
savemat("columns.mat", {"set": {"X": x.T.astype(np.uint8), "Y": labels}}, do_compression=True)
