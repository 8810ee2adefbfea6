"""Embeds faces with a network in ONNX Runtime, which takes a batch of N x 3 x side x side values from -1 to 1:

runpipe run faces --project python:path=network.py:model=net.onnx --fit cosine
"""

import functools
import io

import numpy as np
import onnxruntime
from PIL import Image, ImageOps


@functools.cache
def session(model: str) -> onnxruntime.InferenceSession:
    return onnxruntime.InferenceSession(model)  # for a GPU, add providers=["CUDAExecutionProvider"]


def embed(files: list[bytes], model: str, side: int = 112) -> np.ndarray:
    images = [ImageOps.exif_transpose(Image.open(io.BytesIO(file))).convert("RGB").resize((side, side)) for file in files]
    batch = np.array(images, np.float32).transpose(0, 3, 1, 2) / 127.5 - 1
    network = session(model)
    return network.run(None, {network.get_inputs()[0].name: batch})[0]
