"""The one loop that times every contender on video files, decoding included."""

import itertools
import json
import math
import resource
import sys
import time

import cv2

WARM_UP_FRAMES = 3


def frames(path):
    capture = cv2.VideoCapture(str(path))
    while (result := capture.read())[0]:
        yield result[1], capture.get(cv2.CAP_PROP_POS_MSEC) / 1000


def measure_clips(look, paths, read=frames, timed_s=math.inf):
    """Print as JSON what `look(image, stamp_s)` costs and finds: a person's keypoints, or None.

    Each pass is stamped hours after the last, so that nothing carries over from the warm-up.
    """
    clips, first_answer, starts_s = {}, None, itertools.count(0, 10_000)
    for path in paths:
        start_s = next(starts_s)
        for image, stamp_s in itertools.islice(read(path), WARM_UP_FRAMES):
            look(image, start_s + stamp_s)
            first_answer = first_answer or time.time()
        keypoints, latencies_s, start_s, started_s = [], [], next(starts_s), time.process_time()
        for image, stamp_s in itertools.takewhile(lambda frame: frame[1] < timed_s, read(path)):
            before_s = time.perf_counter()
            keypoints.append(look(image, start_s + stamp_s))
            latencies_s.append(time.perf_counter() - before_s)
        clips[path] = {
            "cpu_s": time.process_time() - started_s,
            "keypoints": keypoints,
            "latencies_s": latencies_s,
        }
    memory_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    json.dump({"clips": clips, "memory_mb": memory_mb, "first_answer": first_answer}, sys.stdout)
