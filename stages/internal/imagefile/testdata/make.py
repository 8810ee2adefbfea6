"""Writes the samples here, and Pillow's reading of each: python make.py FORMATS_DIR

pillow/NAME.pgm is what Pillow makes of samples/NAME. suites.txt has the size and CRC-32 of its grey pixels for
each file of PngSuite and BMP Suite, which lie in FORMATS_DIR.
"""

import sys
import zlib
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

y, x = np.mgrid[:13, :19]
colour = Image.fromarray(np.dstack([40 + 9 * x, 30 + 14 * y, 200 - 4 * x - 5 * y]).astype(np.uint8))
alpha, grey, palette = colour.copy(), colour.convert("L"), colour.quantize(16)
alpha.putalpha(Image.fromarray((14 * x).astype(np.uint8)))
deep = Image.fromarray((3001 * x + 701 * y).astype(np.uint16))


def turned(orientation: int) -> dict:
    exif = Image.Exif()
    exif[274] = orientation
    return {"exif": exif}


samples: dict[str, tuple[Image.Image, dict]] = {
    "grey.jpg": (grey, {}),
    "colour.jpg": (colour, {}),
    "progressive.jpg": (colour, {"progressive": True}),
    "cmyk.jpg": (colour.convert("CMYK"), {}),
    "rgb.jpg": (colour, {"keep_rgb": True}),
    **{f"turned{i}.jpg": (grey, turned(i)) for i in range(2, 9)},
    "turned.png": (deep, turned(6)),
    "turned.tif": (grey, {"compression": "tiff_lzw", **turned(8)}),
    "turned.webp": (colour, {"lossless": True, **turned(5)}),
    "lossy.webp": (colour, {}),
    "lossy-alpha.webp": (alpha, {"exact": True}),
    "alpha.webp": (alpha, {"lossless": True, "exact": True}),
    "alpha.png": (alpha, {}),
    "alpha.bmp": (alpha, {}),
    "alpha.tif": (alpha, {"compression": "tiff_lzw"}),
    "padded.tif": (colour.convert("RGBX"), {}),
    "stale-predictor.tif": (colour, {"tiffinfo": {317: 2}}),
    "deep.tif": (deep, {}),
    "palette.tif": (palette, {"compression": "packbits"}),
    "fax.tif": (grey.convert("1"), {"compression": "group4"}),
    "transparent.gif": (palette, {"transparency": 3}),
    "animated.gif": (palette, {"save_all": True, "append_images": [grey]}),
    "colour.ppm": (colour, {}),
    "bits.pbm": (grey.convert("1"), {}),
}
refused: dict[str, tuple[Image.Image, dict]] = {
    "cmyk.tif": (colour.convert("CMYK"), {}),
    "grey-alpha.tif": (alpha.convert("LA"), {}),
    "float.tif": (grey.convert("F"), {}),
    "jpeg.tif": (colour, {"compression": "jpeg"}),
    "animated.webp": (colour, {"save_all": True, "append_images": [alpha]}),
    "restarts.jpg": (colour.resize((48, 48)), {"progressive": True, "restart_marker_blocks": 2}),
    "wavelet.jp2": (grey, {}),
}


def over_black(grey: np.ndarray, alpha: np.ndarray, opaque: int) -> np.ndarray:
    return (grey * alpha + opaque // 2) // opaque


def reading(path: str) -> Image.Image:
    image: Image.Image = Image.open(path)
    if image.format == "JPEG":
        image.draft("L", None)
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):
        return image
    grey, alpha = np.moveaxis(np.asarray(image.convert("RGBA").convert("LA")).astype(np.int64), 2, 0)
    return Image.fromarray(over_black(grey, alpha, 255).astype(np.uint8))


def full_depth(path: Path) -> np.ndarray:
    """Pillow keeps only the high bytes of 16-bit colour, so ask its decoder for the low ones too."""

    def plane(rawmode: str) -> np.ndarray:
        image = Image.open(path)
        image.tile = [image.tile[0]._replace(args=rawmode)]
        return np.asarray(image).astype(np.int64)

    rawmode = str(Image.open(path).tile[0].args)
    if rawmode == "LA;16B":
        return over_black(plane("RGBA")[..., :2] @ [256, 1], plane("RGBA")[..., 2:] @ [256, 1], 65535)
    rgb = 256 * plane(rawmode) + plane(rawmode[:-1] + "L")
    grey = (rgb[..., :3] @ [19595, 38470, 7471] + 32768) >> 16
    if rgb.shape[2] == 4:
        return over_black(grey, rgb[..., 3], 65535)
    return np.where((rgb == Image.open(path).info.get("transparency")).all(axis=2), 0, grey)


def rounded(path: Path) -> np.ndarray:
    """Pillow rounds down when it widens 5 or 6 bits to 8; round to the nearest instead."""
    bits = np.array([5, 6 if "565" in path.name else 5, 5])
    rgb = np.round((np.asarray(Image.open(path)) >> (8 - bits)) * 255 / (2**bits - 1))
    return np.asarray(Image.fromarray(rgb.astype(np.uint8)).convert("L"))


for folder, files in ("samples", samples), ("refused", refused), ("pillow", {}):
    Path(folder).mkdir(exist_ok=True)
    for name, (image, options) in files.items():
        image.save(f"{folder}/{name}", **options)
for name in samples:
    reading(f"samples/{name}").save(f"pillow/{name}.pgm")

with open("suites.txt", "w") as out:
    for path in sorted(Path(sys.argv[1]).glob("*suite/*.*")):
        is_deep = path.name.endswith("16.png")
        if is_deep and "0g16" not in path.name:
            pixels = full_depth(path)
        elif path.name in ("tbbn0g04.png", "tbwn0g16.png"):  # Pillow overlooks that their white is transparent
            pixels = np.asarray(Image.open(path))
            pixels = np.where(pixels == (65535 if is_deep else 255), 0, pixels)
        elif path.name.startswith("rgb16"):
            pixels = rounded(path)
        else:  # Pillow refuses rgb32bf and misreads pal4rle; other files of the suite hold the same pictures
            pixels = np.asarray(reading(str(path).replace("rgb32bf", "rgb24").replace("pal4rle", "pal4")))
        crc = zlib.crc32(pixels.astype("<u2" if is_deep else "u1").tobytes())
        print(f"{path.parent.name}/{path.name} {pixels.shape[1]}x{pixels.shape[0]} {crc:08x}", file=out)
