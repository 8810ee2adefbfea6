"""Write the first COUNT images of Fashion-MNIST as OUT/<class>/<n>.png: fashion.py SOURCE OUT COUNT."""

import gzip
import sys
from pathlib import Path

import numpy as np
from PIL import Image


def read(source: Path, kind: str, header: int) -> np.ndarray:
    parts = (gzip.decompress((source / f"{part}-{kind}-ubyte.gz").read_bytes()) for part in ("train", "t10k"))
    return np.concatenate([np.frombuffer(part, np.uint8, offset=header) for part in parts])


def main() -> None:
    source, out, count = Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3])
    images, labels = read(source, "images-idx3", 16).reshape(-1, 28, 28), read(source, "labels-idx1", 8)
    for n in range(count):
        folder = out / f"class{labels[n]}"
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(images[n]).save(folder / f"{n}.png")


if __name__ == "__main__":
    main()
