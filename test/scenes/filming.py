"""Films drawn counters as a camera would, and reads what the watcher makes of them."""

import functools
from dataclasses import replace

import cv2
import numpy as np

from har_nodes.counter.naming.gallery import Gallery
from har_nodes.counter.watcher import CounterSettings, CounterWatcher
from har_nodes.demo.drawn_counter import SURFACE_BGR, drawn_gallery
from har_nodes.records import Action

gallery = functools.cache(drawn_gallery)


def watch(records, enrolled=True, calibration=None, **settings):
    """Return every counter message for `records`, the one for the end of the input included."""
    watcher = CounterWatcher(CounterSettings(**settings), gallery() if enrolled else Gallery(), calibration)
    return [*filter(None, map(watcher.update, records)), *filter(None, [watcher.finish()])]


def timed_events(counters):
    return [
        (c.header.stamp_s, each) for c in counters for each in c.objects if each.action > Action.UNCHANGED
    ]


def events(counters):
    return [(each.action.name, each.name) for _, each in timed_events(counters)]


def at(counters, stamp_s):
    """Return the objects of the last message up to `stamp_s`, by name."""
    return {each.name: each for each in [c for c in counters if c.header.stamp_s <= stamp_s][-1].objects}


def edited(frames, *edits):
    """Apply each `edit(image, stamp_s) -> image` to every frame."""
    for frame in frames:
        image = frame.image_bgr.copy()
        for edit in edits:
            image = edit(image, frame.header.stamp_s)
        yield replace(frame, image_bgr=image)


@functools.cache
def _pattern(shape, grain_px, strength, seed=0):
    coarse = np.random.default_rng(seed).normal(
        0, strength, (shape[0] // grain_px[1], shape[1] // grain_px[0])
    )
    return cv2.merge([cv2.resize(coarse, shape[1::-1], interpolation=cv2.INTER_CUBIC)] * 3)


def _surface(grain_px, strength, image, stamp_s):
    bare = cv2.inRange(image, SURFACE_BGR, SURFACE_BGR)
    return cv2.add(image, _pattern(image.shape, grain_px, strength), image, bare, cv2.CV_8U)


wood = functools.partial(_surface, (40, 3), 9)
granite = functools.partial(_surface, (3, 3), 16)


@functools.cache
def _grains(shape, strength):
    return np.random.default_rng(1).normal(0, strength, (7, *shape)).round().astype(np.int16)


def noise(image, stamp_s, strength=4):
    return cv2.add(image, _grains(image.shape, strength)[round(stamp_s * 30) % 7], dtype=cv2.CV_8U)


def dim(image, stamp_s):
    return cv2.convertScaleAbs(image, alpha=0.4)


def jpeg(image, stamp_s):
    return cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 80])[1], cv2.IMREAD_COLOR)


def lit(image, gains):
    return cv2.transform(image, np.diag(np.broadcast_to(gains, 3).astype(float)))


def shaded(image, box, factor, softness_px=0):
    """Multiply the pixels in a box by `factor`."""
    shade = cv2.rectangle(np.ones(image.shape[:2], np.float32), box[:2], box[2:], factor, -1)
    if softness_px:
        shade = cv2.GaussianBlur(shade, (0, 0), softness_px)
    return cv2.multiply(image, cv2.merge([shade] * 3), dtype=cv2.CV_8U)
