"""Write made-up embeddings in templates, and a list of pairs of those: people.py FOLDER ROWS.

The rows are of uneven length and quality, in media and templates of uneven size.
At 227,630 rows these are the sizes of IJB-B: 1,845 people, 12,115 templates and eight million pairs.
"""

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

COLUMNS = 512


def main() -> None:
    folder, rows, random = Path(sys.argv[1]), int(sys.argv[2]), np.random.default_rng(2)

    def runs(count: int, of: int) -> np.ndarray:
        """So many rising numbers, among which each below `of` occurs."""
        return np.sort(np.r_[np.arange(of), random.integers(0, of, count - of)])

    def noise(count: int, spread: float) -> np.ndarray:
        return random.standard_normal((count, COLUMNS), "f") * random.lognormal(spread, 0.45, (count, 1)).astype("f")

    people, templates = rows * 1845 // 227630, rows * 12115 // 227630
    owner = np.r_[np.arange(people), random.integers(0, people, templates - people)]
    media = runs(rows, rows // 3)
    template = runs(rows // 3, templates)[media]
    x = random.standard_normal((people, COLUMNS), "f")[owner[template]] + noise(templates, 0.2)[template] + noise(rows, 0)
    embedding = pa.FixedSizeListArray.from_arrays(x.ravel(), COLUMNS)
    table = pa.table({"label": owner[template], "template": template, "media": media, "embedding": embedding})
    folder.mkdir()
    with pa.ipc.new_file(str(folder / "people.arrow"), table.schema) as file:
        file.write_table(table)

    a, b = np.divmod(np.arange(people * (templates - people)), templates - people)
    same = owner[a] == owner[b + people]
    keep = same | (random.random(len(a)) < 0.4226)
    pairs = pa.table({"path1": a[keep], "path2": b[keep] + people, "same": same[keep].astype("i1")})
    pyarrow.csv.write_csv(pairs, folder / "pairs.csv")


if __name__ == "__main__":
    main()
