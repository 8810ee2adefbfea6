"""Write a table of made-up face embeddings as an Arrow file: embeddings.py OUT PEOPLE EACH COLUMNS.

The rows are float32s of unit length, with noise that is strongest in a few directions.
"""

import sys

import numpy as np
import pyarrow as pa


def main() -> None:
    people, each, columns = map(int, sys.argv[2:])
    labels, random = np.arange(people * each) // each, np.random.default_rng(1)
    noise = random.standard_normal((len(labels), columns), "f") * (2.6 + 2 * np.exp(-np.arange(columns, dtype="f") / 25))
    x = random.standard_normal((people, columns), "f")[labels] + noise
    x = x @ np.linalg.qr(random.standard_normal((columns, columns), "f"))[0]
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    table = pa.table({"label": labels, "embedding": pa.FixedSizeListArray.from_arrays(x.ravel(), columns)})
    with pa.ipc.new_file(sys.argv[1], table.schema) as file:
        file.write_table(table)


if __name__ == "__main__":
    main()
