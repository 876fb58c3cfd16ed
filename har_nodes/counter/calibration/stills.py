"""From a camera's frames to a calibration, and a picture by which to check it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import cv2
import numpy as np

from har_nodes.counter.calibration.calibration import Calibration
from har_nodes.counter.calibration.pattern import find_sheets
from har_nodes.errors import HarError
from har_nodes.records import Frame

FRAMES_A_STILL = 9
FRAME_GAP_S = 0.15
STILLS = 12
RULER_STEP_PX = 50


def stills(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Yield the median of each second or so, which has less noise and no passer-by."""
    batch: list[Frame] = []
    for frame in frames:
        if batch and frame.image_bgr.shape != batch[-1].image_bgr.shape:
            batch = []
        if not batch or abs(frame.header.stamp_s - batch[-1].header.stamp_s) >= FRAME_GAP_S:
            batch.append(frame)
        if len(batch) == FRAMES_A_STILL:
            yield _median(batch)
            batch = []
    if batch:
        yield _median(batch)


def first_still(frames: Iterable[Frame]) -> Frame:
    for still in stills(frames):
        return still
    raise HarError("the source holds no color images")


def find_pattern(frames: Iterable[Frame]) -> tuple[Frame, list[np.ndarray]]:
    """Return the first still that shows the pattern, and its sheets."""
    for _, still in zip(range(STILLS), stills(frames), strict=False):
        if sheets_px := find_sheets(still.image_bgr):
            return still, sheets_px
    raise HarError(
        "no pattern in view: lay the sheet from `har calibrate --pattern pattern.pdf` flat on the counter, "
        "all of it in view, and keep the camera still; or give --corners"
    )


def snapshot(frame: Frame, calibration: Calibration | None) -> np.ndarray:
    """Return the frame with the counter's outline and origin, or else with a ruler to read corners off."""
    image = frame.image_bgr.copy()
    height, width = image.shape[:2]
    scale = max(width // 640, 1)
    if calibration is not None:
        outline = calibration.area_px((width, height))
        cv2.polylines(image, [outline.round().astype(np.int32)], True, (0, 255, 0), scale, cv2.LINE_AA)
        for point in outline[:: max(len(outline) // 4, 1)]:
            x_mm, y_mm = calibration.to_mm(point, (width, height))
            _label(image, f"({round(x_mm)}, {round(y_mm)}) mm", point.astype(int), scale)
        return image
    step = RULER_STEP_PX * scale
    image[::step] //= 2
    image[:, ::step] //= 2
    for x in range(step, width, step):
        _label(image, str(x), (x, 0), scale)
    for y in range(step, height, step):
        _label(image, str(y), (0, y), scale)
    return image


def _label(image: np.ndarray, text: str, point: Iterable[int], scale: int) -> None:
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.4 * scale, scale)
    x, y = np.clip(list(point), (0, height + 2), (image.shape[1] - width, image.shape[0] - 3)).tolist()
    cv2.rectangle(image, (x, y + 2), (x + width, y - height - 2), (0, 0, 0), cv2.FILLED)
    cv2.putText(image, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.4 * scale, (0, 255, 0), scale, cv2.LINE_AA)


def _median(frames: list[Frame]) -> Frame:
    median = np.sort([frame.image_bgr for frame in frames], axis=0, kind="stable")[len(frames) // 2]
    return replace(frames[-1], image_bgr=median.copy())
