"""CPU time of one look of the encoder, as we run it and as the plain export, on one thread."""

import os
import time
import timeit
from pathlib import Path

from har_nodes.cli.threads import use_one_thread

use_one_thread()

import cv2
import numpy as np
from file_timing import frames

from har_nodes.perception.networks import runtimes
from har_nodes.perception.networks.encoder import load_encoder
from har_nodes.perception.networks.runtimes import RuntimeSettings
from har_nodes.perception.networks.weights import ENCODER, ENCODER_SIZE_PX, weights_folder


def plain(runtime):
    run = runtimes.load(weights_folder(None) / ENCODER, RuntimeSettings(runtime=runtime))
    return lambda image: run(cv2.dnn.blobFromImage(image, 1 / 127.5, mean=(127.5,) * 3, swapRB=True))[0][
        0
    ].copy()


def measure(embed, images):
    """Return the unit vectors of `images`, and the milliseconds for one."""
    vectors = np.array([embed(image) for image in images])
    cost_s = min(timeit.repeat(lambda: embed(images[0]), timer=time.process_time, number=1, repeat=7))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True), 1000 * cost_s


def main():
    clips = sorted(Path(os.environ["HAR_DATA"], "home_video").glob("*.mp4"))
    images = [
        cv2.resize(next(frames(clip))[0], (ENCODER_SIZE_PX,) * 2, interpolation=cv2.INTER_AREA)
        for clip in clips
    ]
    ours = load_encoder(None, RuntimeSettings())
    results = {
        "plain export, ONNX Runtime": measure(plain("onnxruntime"), images),
        "plain export, OpenVINO": measure(plain("openvino"), images),
        "har_nodes: int8 on ONNX Runtime": measure(ours.embed, images),
    }
    (reference, onnx_runtime_ms), (_, openvino_ms), _ = results.values()
    print("| One look | CPU ms | Plain ONNX Runtime / this | Plain OpenVINO / this | Least cosine to plain |")
    print("|---|---|---|---|---|")
    for name, (vectors, cost_ms) in results.items():
        print(
            f"| {name} | {cost_ms:.0f} | {onnx_runtime_ms / cost_ms:.2f} | {openvino_ms / cost_ms:.2f} "
            f"| {(vectors * reference).sum(axis=1).min():.4f} |"
        )


if __name__ == "__main__":
    main()
