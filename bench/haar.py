"""Find each photograph's largest face with OpenCV's Haar cascade, on one thread, and cut it out. Decoding is not timed."""

import json
import sys
import time
from pathlib import Path

import cv2


def cascade() -> cv2.CascadeClassifier:
    """OpenCV's packages keep the file in different places, all under the Python's own folder."""
    return cv2.CascadeClassifier(str(next(Path(sys.prefix).rglob("haarcascade_frontalface_default.xml"))))


def main() -> None:
    cv2.setNumThreads(1)
    finder, seconds, missed = cascade(), 0.0, 0
    paths = sorted(Path(sys.argv[1]).glob("*/*.jpg"))
    for path in paths:
        image = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
        if image is None:
            sys.exit(f"cannot read {path}")
        least = min(image.shape) // 8
        start = time.process_time()
        boxes = finder.detectMultiScale(image, scaleFactor=1.25, minNeighbors=3, minSize=(least, least))  # runpipe's steps and limit
        if len(boxes):
            x, y, width, height = max(boxes, key=lambda box: box[2])
            cv2.resize(image[y : y + height, x : x + width], (96, 120), interpolation=cv2.INTER_AREA)
        else:
            missed += 1
        seconds += time.process_time() - start
    print(json.dumps({"seconds": seconds, "images": len(paths), "missed": missed}))


if __name__ == "__main__":
    main()
