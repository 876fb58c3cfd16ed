import cv2
import numpy as np
import pytest

from har_nodes.fusion.pipeline import Pipeline
from har_nodes.perception.blindness import BlindnessCheck
from har_nodes.recordings.video import read_video
from har_nodes.records import Activity, Frame, Header, State


def filmed(level, noise, jpeg=False):
    rows, columns = np.mgrid[:480, :640]
    shading = 1.3 - ((columns - 500) ** 2 + (rows - 100) ** 2) / 400_000
    grain = np.random.default_rng(0).normal(0, noise, (480, 640, 3))
    image = (shading[..., None] * level + grain).clip(0, 255).astype(np.uint8)
    return cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 60])[1], 1) if jpeg else image


def problem(image):
    return BlindnessCheck().problem(Frame(Header(), image))


@pytest.mark.parametrize("jpeg", [False, True])
@pytest.mark.parametrize("noise", [0, 2, 12])
@pytest.mark.parametrize(
    ("level", "words"), [(0, "black"), (16, "black"), ((10, 20, 150), "no detail"), (190, "no detail")]
)
def test_lens_cap_finger_and_tape_are_blind_under_any_noise(level, words, noise, jpeg):
    assert words in problem(filmed(np.array(level), noise, jpeg))


@pytest.mark.parametrize(("dimmed", "most_frames"), [(1, 0), (16, 6)])
def test_a_lens_that_is_covered_is_blind_at_once_or_in_the_dark_soon(person_photo, dimmed, most_frames):
    check, images = BlindnessCheck(), [person_photo // dimmed] * 2 + [0 * person_photo] * 9
    blind = [bool(check.problem(Frame(Header(n * 10**9 // 30), image))) for n, image in enumerate(images)]
    assert not any(blind[:2])
    assert all(blind[2 + most_frames :])


def test_hot_pixels_show_nothing():
    image = filmed(3, 1)
    image[[100, 200, 300], [100, 200, 400]] = 255
    assert "black" in problem(image)


def test_one_distant_person_before_a_blank_wall_is_enough(person_photo):
    image = filmed(150, 2)
    image[300:378, 300:326] = cv2.resize(person_photo[232:516, 130:210], (26, 78))
    assert not problem(image)


def test_no_frame_of_a_home_is_blind_even_at_a_sixteenth_of_the_light(data):
    for path in (data / "home_video").glob("*.mp4"):
        assert not problem(next(read_video(path)).image_bgr // 16), path


@pytest.mark.parametrize(("may_freeze", "frozen_from_s"), [(True, [5, 6, 7]), (False, [])])
def test_same_bytes_for_five_seconds_are_frozen_until_one_differs(person_photo, may_freeze, frozen_from_s):
    check, other = BlindnessCheck(), person_photo.copy()
    other[1, 1, 1] ^= 1
    frames = [Frame(Header(n * 10**9), (person_photo if n < 8 else other).copy()) for n in range(12)]
    assert [n for n, one in enumerate(frames) if "frozen" in check.problem(one, may_freeze)] == frozen_from_s


def answers(weights, images):
    pipeline = Pipeline(weights=weights, parameters={"nodes": "skeleton,fusion", "runtime": "onnxruntime"})
    frames = (Frame(Header(n * 2 * 10**8), image) for n, image in enumerate(images))
    return [one for frame in frames for one in pipeline.update(frame) if isinstance(one, Activity)]


def test_covered_lens_is_no_input_with_one_warning_and_a_dim_room_works(weights, person_photo, caplog):
    said = answers(weights, [person_photo] * 3 + [person_photo * 0] * 20 + [person_photo // 10] * 3)
    assert {one.state for one in said[3:23]} == {State.NO_INPUT}
    assert said[2].state >= State.UNKNOWN <= said[-1].state
    assert caplog.text.count("the camera is blind") == 1


def test_one_black_frame_costs_nobody_their_id(weights, person_photo):
    said = answers(weights, [person_photo] * 3 + [person_photo * 0] + [person_photo] * 3)
    assert said[3].state == State.NO_INPUT
    assert said[2].person_id == said[4].person_id > 0


def test_black_photo_is_no_input(weights, person_photo):
    records = Pipeline(weights=weights).photo(Frame(Header(), person_photo * 0))
    assert [one.state for one in records if isinstance(one, Activity)] == [State.NO_INPUT]


def test_replay_of_a_black_video_does_not_say_that_nobody_was_there(har, weights, tmp_path):
    video = cv2.VideoWriter(str(tmp_path / "a.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 10, (320, 240))
    for _ in range(21):
        video.write(np.zeros((240, 320, 3), np.uint8))
    video.release()
    options = ("--weights", weights, "-p", "runtime:=onnxruntime", "--report", tmp_path / "a.html")
    result = har("replay", tmp_path / "a.avi", *options)
    assert result.stdout.splitlines()[1:] == ["No input: the camera showed nothing for 2.0 s"]
    assert "the camera is blind" in result.stderr
