"""Turns the frames of a camera that is mounted on its side or upside down."""

from dataclasses import replace

import cv2

from har_nodes.records import Frame, Header, Intrinsics

CLOCKWISE_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}
UPRIGHT_SUFFIX = "_upright"


def upright(frame: Frame, rotation_deg: int, optical_frame: str = "") -> Frame:
    """Return what an upright camera in the same place would give: `frame`, turned clockwise.

    Its axes are not those of the image's frame id. Whether the robot's description knows of the mounting
    cannot be told, so they get a name of their own, unless `optical_frame` gives one.
    """
    if not rotation_deg:
        return frame
    turn, (height, width), camera = CLOCKWISE_TURNS[rotation_deg], frame.image_bgr.shape[:2], frame.intrinsics
    for _ in range(rotation_deg // 90):
        camera, height, width = camera and _quarter_turned(camera, height), width, height
    frame_id = optical_frame or (frame.header.frame_id and frame.header.frame_id + UPRIGHT_SUFFIX)
    return Frame(
        Header(frame.header.stamp_ns, frame_id),
        cv2.rotate(frame.image_bgr, turn),
        None if frame.depth_m is None else cv2.rotate(frame.depth_m, turn),
        camera,
        sideways=rotation_deg != 180,
    )


def _quarter_turned(camera: Intrinsics, height: int) -> Intrinsics:
    """(x, y) becomes (-y, x). OpenCV's tangential, thin prism and tilt terms are vectors that turn along."""
    distortion = list(camera.distortion)
    for x, y in () if camera.fisheye else ((3, 2), (8, 10), (9, 11), (12, 13)):
        if max(x, y) < len(distortion):
            distortion[x], distortion[y] = -distortion[y], distortion[x]
    return replace(
        camera,
        fx=camera.fy,
        fy=camera.fx,
        cx=height - 1 - camera.cy,
        cy=camera.cx,
        distortion=tuple(distortion),
    )
