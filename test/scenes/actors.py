"""A person who holds the arms in some way, as the virtual camera sees them."""

from dataclasses import replace

import numpy as np

from har_nodes.records import DetectedObject, Header, Objects
from har_nodes.research.posture.bodies import Body
from har_nodes.research.posture.virtual_camera import BODY_RATE_HZ, VirtualCamera

# The left elbow and wrist from between the shoulders; the right arm mirrors them.
ARMS = {
    "hanging": ([0.2, -0.28, 0], [0.21, -0.53, 0.03]),
    "stretching": ([0.25, 0.27, 0], [0.27, 0.52, 0]),
    "flying": ([0.45, 0, 0], [0.7, 0, 0]),
}


def standing(arms="hanging", duration_s=6):
    count = int(duration_s * BODY_RATE_HZ)
    elbow, wrist = np.array(ARMS[arms])
    upper_m = np.array([[0, 0.2, 0], elbow, elbow * [-1, 1, 1], wrist, wrist * [-1, 1, 1]])
    each_frame = (
        np.zeros(3),
        np.eye(3),
        upper_m,
        np.tile([0.0, -1, 0], (4, 1)),
        np.array("standing", object),
    )
    return Body(*(np.repeat(part[None], count, axis=0) for part in each_frame))


def act(arms, seed=0, duration_s=6, start_s=0, holding=""):
    """Return skeletons at 10 Hz, from the front, and objects once a second."""
    rng = np.random.default_rng(seed)
    joints_m = standing(arms, duration_s).joints_m(rng)
    camera = VirtualCamera.random(joints_m, rng, azimuth_rad=0)
    camera = replace(camera, image_size=(640, 480), focal_px=150, rate_hz=10, error_m=0.01, legs_hidden=False)
    records = []
    for index, frame in enumerate(camera.film(joints_m, rng)):
        header = Header(frame.header.stamp_ns + int(start_s * 1e9), "camera")
        records.append(replace(frame, header=header))
        if index % 10 == 0:
            wrist_px = frame.skeletons[0].joints_px[9]
            held = (DetectedObject(holding, 0.8, np.r_[wrist_px - 4, wrist_px + 4]),) if holding else ()
            records.append(Objects(header, held))
    return records
