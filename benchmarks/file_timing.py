"""The one loop that times every contender on video files, decoding included."""

import json
import resource
import sys
import time

import cv2

WARM_UP_FRAMES = 3


def frames(path):
    capture = cv2.VideoCapture(str(path))
    while (result := capture.read())[0]:
        yield result[1], capture.get(cv2.CAP_PROP_POS_MSEC) / 1000


def measure_clips(look, paths, read=frames):
    """Print as JSON what `look(image, stamp_s)` costs and finds: a person's keypoints, or None."""
    clips, first_answer = {}, None
    for path in paths:
        for _, (image, stamp_s) in zip(range(WARM_UP_FRAMES), read(path), strict=False):
            look(image, stamp_s)
            first_answer = first_answer or time.time()
        keypoints, latencies_s, started_s = [], [], time.process_time()
        for image, stamp_s in read(path):
            before_s = time.perf_counter()
            keypoints.append(look(image, stamp_s))
            latencies_s.append(time.perf_counter() - before_s)
        clips[path] = {
            "cpu_s": time.process_time() - started_s,
            "keypoints": keypoints,
            "latencies_s": latencies_s,
        }
    memory_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    json.dump({"clips": clips, "memory_mb": memory_mb, "first_answer": first_answer}, sys.stdout)
