"""A web photo is sharp and well lit. This makes it what a cheap camera sees across a dim room."""

from dataclasses import replace

import cv2
import numpy as np

from har_nodes.records import Frame


def degraded(frame: Frame, seed: int) -> Frame:
    """Return the photo mirrored, small, dull, tinted, blurred, noisy and compressed."""
    rng = np.random.default_rng(seed)
    scale = min(1.0, rng.uniform(80, 220) / min(frame.image_bgr.shape[:2]))
    image = cv2.resize(frame.image_bgr[:, ::-1], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) / 255
    gray, color = image.mean(axis=2, keepdims=True), rng.uniform(0.4, 1)
    warmth = rng.normal(0.05, 0.08) * np.array([-1, 0, 1])
    image = (color * image + (1 - color) * gray) ** rng.uniform(0.8, 1.5) * (1 + warmth)
    image = cv2.GaussianBlur(image * rng.uniform(0.4, 1) + rng.uniform(0, 0.1), (0, 0), rng.uniform(0.3, 1.1))
    image += rng.uniform(0, 0.015) * rng.standard_normal(gray.shape)
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.uniform(40, 90))]
    packed = cv2.imencode(".jpg", (255 * image).clip(0, 255).astype(np.uint8), quality)[1]
    return replace(frame, image_bgr=cv2.imdecode(packed, cv2.IMREAD_COLOR))
