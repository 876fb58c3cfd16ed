"""Whatever changes the picture without anyone touching an object."""

import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scenes.filming import at, edited, events, granite, lit, noise, shaded, timed_events, watch, wood
from scenes.tilted_counter import CORNERS_MM, Camera
from scenes.tilted_counter import SIZE_MM as KITCHEN_MM

from har_nodes.counter.calibration.calibration import Calibration
from har_nodes.demo.drawn_counter import CEREAL, SIZE_MM, DrawnCounter, Step
from har_nodes.recipes.book import RecipeBook
from har_nodes.recipes.scorer import RecipeScorer, RecipeSettings
from har_nodes.recordings.sources import read_source
from har_nodes.records import Action, Frame, Header, RobotPose

STOCK = {**CEREAL.stock, "milk": (400, 250)}
UNTOUCHED = DrawnCounter(STOCK, duration_s=6)
ONE_MOVE = DrawnCounter(STOCK, (Step(3, "milk", (560, 170)),), 6)
MONTHS_NS = 10**16


def between(start_s, end_s, edit):
    return lambda image, stamp_s: edit(image) if start_s <= stamp_s < end_s else image


LIGHTS = {
    "lamp on": between(0, 1, lambda image: lit(image, 0.45)),
    "warm lamp": between(1, 9, lambda image: lit(image, (0.85, 1.1, 1.35))),
    "lamp at one side": between(1, 9, lambda image: shaded(image, (0, 0, 130, 240), 1.3, 50)),
    "dark for a moment": between(1, 2.5, lambda image: lit(image, 0.03)),
    "exposure hunts": lambda image, stamp_s: lit(image, 1 + 0.25 * math.sin(4 * stamp_s)),
    "hard shadow": between(1, 4.5, lambda image: shaded(image, (70, 90, 130, 170), 0.6)),
    "shadow over objects": between(1, 4.5, lambda image: shaded(image, (10, 10, 200, 100), 0.6, 3)),
    "shadow passes": lambda image, t: shaded(image, (round(50 * t), 0, round(50 * t) + 70, 240), 0.55, 5),
    "patch of sun": between(1, 4.5, lambda image: shaded(image, (190, 120, 260, 200), 1.2, 1)),
}


@pytest.mark.parametrize(
    ("light", "surface"),
    [*((x, (wood,)) for x in LIGHTS), *((x, ()) for x in ("hard shadow", "dark for a moment"))],
)
def test_light_causes_no_event(light, surface):
    counters = watch(edited(UNTOUCHED.frames(), *surface, LIGHTS[light], noise))
    assert events(counters) == []
    assert {(x.id, x.name) for x in counters[-1].objects} == {(x.id, x.name) for x in counters[0].objects}
    assert set(at(counters, 6)) == set(STOCK)


@pytest.mark.parametrize("light", ["lamp on", "warm lamp", "exposure hunts", "shadow over objects"])
def test_move_is_seen_in_changed_light(light):
    assert events(watch(edited(ONE_MOVE.frames(), wood, LIGHTS[light], noise))) == [("MOVE", "milk")]


def test_ten_untouched_minutes_give_no_event_and_no_recipe():
    def daylight(image, stamp_s):
        lamp = (1.0, 1.15, 1.3) if stamp_s % 200 > 130 else 1.0
        return lit(image, np.multiply(lamp, 0.7 + 0.25 * math.sin(stamp_s / 30)))

    image = wood(UNTOUCHED.draw(0), 0)
    frames = (Frame(Header(index * 10**8), image) for index in range(6000))
    counters = watch(edited(frames, daylight, noise))
    scorer = RecipeScorer(RecipeBook.load(None), RecipeSettings())
    assert events(counters) == []
    assert not any(scores.recipe or scores.missing for scores in map(scorer.update, counters))
    assert {each.id for counter in counters for each in counter.objects} == set(range(1, len(STOCK) + 1))
    assert 3 < len(counters) / 600 < 5


def panned(image, shift_px):
    shift = np.array([[1.0, 0, shift_px], [0, 1, shift_px / 5]])
    return cv2.warpAffine(image, shift, image.shape[1::-1], borderMode=cv2.BORDER_REFLECT)


@pytest.mark.parametrize("surface", [(), (granite,)], ids=["plain", "granite"])
@pytest.mark.parametrize("shift_px", [6, 40, 250])
def test_pan_suspends_and_starts_afresh(shift_px, surface):
    def pan(image, stamp_s):
        return panned(image, np.interp(stamp_s, [1, 2], [0, shift_px]))

    counters = watch(edited(UNTOUCHED.frames(), *surface, pan, noise))
    assert events(counters) == []
    assert any(counter.suspended for counter in counters)
    assert not any(counter.objects for counter in counters if counter.suspended)
    assert not counters[-1].suspended
    assert min(each.id for each in counters[-1].objects) > len(STOCK)


def test_trembling_camera_goes_on_watching():
    def tremble(image, stamp_s):
        return panned(image, 1.2 * math.sin(20 * stamp_s) * (stamp_s > 0.5))

    counters = watch(edited(ONE_MOVE.frames(), granite, tremble, noise))
    assert events(counters) == [("MOVE", "milk")]
    assert not any(counter.suspended for counter in counters)


@pytest.mark.parametrize(("clip", "speed_px"), [("orion_rearrange", 0.5), ("bottle-detection", 3)])
def test_pan_across_real_footage_gives_no_event(data, clip, speed_px):
    frames = (frame for frame in read_source(data / "tabletop_video" / f"{clip}.mp4"))
    pan = (
        replace(frame, image_bgr=panned(frame.image_bgr, speed_px * np.clip(index - 15, 0, 135)))
        for index, frame in zip(range(150), frames, strict=False)
    )
    assert events(watch(pan)) == []


def with_odometry(frames, pose_at):
    for frame in frames:
        yield frame
        yield RobotPose(Header(frame.header.stamp_ns + MONTHS_NS, "odom"), **pose_at(frame.header.stamp_s))


@pytest.mark.parametrize(
    "pose_at",
    [
        lambda at_s: {"speed_m_s": 0.2 * (2.5 < at_s < 5.3)},
        lambda at_s: {"yaw_rad": np.interp(at_s, [2.5, 5.3], [3.0, 3.5])},
    ],
    ids=["speed", "pose alone"],
)
def test_odometry_suspends_unless_the_camera_is_fixed(pose_at):
    counters = watch(with_odometry(ONE_MOVE.frames(), pose_at))
    assert events(counters) == []
    assert all(counter.suspended for counter in counters if 2.8 < counter.header.stamp_s < 5.3)
    assert set(at(counters, 6)) == set(STOCK)
    assert events(watch(with_odometry(ONE_MOVE.frames(), pose_at), counter_fixed=True)) == [("MOVE", "milk")]


def test_odometry_that_stops_while_driving_does_not_suspend_for_good():
    frames = list(ONE_MOVE.frames())
    assert events(watch([frames[0], RobotPose(Header(), speed_m_s=1), *frames[1:]])) == [("MOVE", "milk")]


def tilted(camera):
    """Lay the drawn counter on the left of the tilted kitchen's."""
    kitchen = camera.frame(noise=0).image_bgr

    def film(image, stamp_s):
        pixel_mm = SIZE_MM[0] / image.shape[1]
        to_mm = np.array([[pixel_mm, 0, pixel_mm / 2], [0, -pixel_mm, SIZE_MM[1] - pixel_mm / 2], [0, 0, 1]])
        warp = camera.mm_to_px @ to_mm
        return cv2.warpPerspective(
            image, warp, camera.size, kitchen.copy(), borderMode=cv2.BORDER_TRANSPARENT
        )

    return film


def calibration_of(camera):
    frame = next(edited(UNTOUCHED.frames(), tilted(camera)))
    return Calibration.from_corners(frame, camera.to_px(CORNERS_MM), KITCHEN_MM)


@pytest.mark.parametrize(
    "camera", [Camera(), Camera(tilt_deg=55, turn_deg=-15, distance_mm=1100, target_mm=(450, 280))]
)
def test_positions_on_a_tilted_counter_are_within_5_mm(camera):
    steps = (Step(0.6, "milk", (560, 170)), Step(3, "sugar", (280, 300)))
    frames = edited(DrawnCounter(STOCK, steps, 6).frames(width_px=640), tilted(camera), noise)
    counters = watch(frames, calibration=calibration_of(camera))
    assert events(counters) == [("MOVE", "milk"), ("ADD", "sugar")]
    assert all(counter.metric for counter in counters)
    truth = STOCK | {step.name: step.place for step in steps}
    errors_mm = {
        name: math.dist((x.x_mm, x.y_mm), truth.get(name, (0, 0))) for name, x in at(counters, 6).items()
    }
    assert set(errors_mm) == set(truth)
    assert max(errors_mm.values()) < 5


def test_calibration_is_used_only_in_its_pose():
    home, away = tilted(Camera()), tilted(Camera(target_mm=(500, 280)))
    frames = edited(UNTOUCHED.frames(), lambda image, t: (away if 1.5 < t < 4 else home)(image, t))
    counters = watch(frames, calibration=calibration_of(Camera()))
    assert events(counters) == []
    assert [next(c for c in counters if c.header.stamp_s > t).metric for t in (1, 3, 5)] == [
        True,
        False,
        True,
    ]
    assert math.isnan(at(counters, 3.5)["cereal"].x_mm)


def test_calibration_bounds_the_watched_area():
    left_half = np.array([[0, 239], [190, 239], [190, 0], [0, 0]])
    scene = DrawnCounter(STOCK, (Step(0.6, "cup", (700, 120)), Step(3, "spoon", (240, 200))), 6)
    calibration = Calibration.from_corners(next(scene.frames()), left_half, (475, 600))
    counters = watch(scene.frames(), calibration=calibration)
    assert [(each.action, each.name) for _, each in timed_events(counters)] == [(Action.MOVE, "spoon")]
    assert set(at(counters, 6)) == set(STOCK) - {"cup", "bowl"}
