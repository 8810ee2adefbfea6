"""Paste photographs into scenery, at random places and sizes."""

import argparse
import random
from pathlib import Path

from PIL import Image, ImageOps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photographs", type=Path, help="a folder for each person; those with fewer than five are passed over")
    parser.add_argument("scenery", type=Path, help="a folder with JPEG files somewhere under it")
    parser.add_argument("out", type=Path)
    parser.add_argument("--width", type=int, default=800, help="of a scene, whose height is three quarters of that")
    parser.add_argument("--people", type=int, help="stop after so many")
    args = parser.parse_args()
    width, height, dice = args.width, args.width * 3 // 4, random.Random(1)
    scenery = sorted(args.scenery.rglob("*.jpg"))[:20]
    scenes = [ImageOps.fit(Image.open(path).convert("RGB"), (width * 5 // 4, height * 5 // 4)) for path in scenery]
    people = [paths for folder in sorted(args.photographs.iterdir()) if len(paths := sorted(folder.glob("*.jpg"))) >= 5]
    for path in (path for paths in people[: args.people] for path in paths):
        left, top = dice.randrange(width // 4), dice.randrange(height // 4)
        scene = dice.choice(scenes).crop((left, top, left + width, top + height))
        side = round(height * dice.uniform(0.28, 0.85))  # an LFW face is 0.45 of its photograph, so an eighth of the height at least
        scene.paste(Image.open(path).resize((side, side)), (dice.randrange(width - side), dice.randrange(height - side)))
        (args.out / path.parent.name).mkdir(parents=True, exist_ok=True)
        scene.save(args.out / path.parent.name / path.name, quality=90)


if __name__ == "__main__":
    main()
