import itertools
import tarfile

import cv2
import numpy as np
import pytest

from har_nodes.perception.attributes import attributes
from har_nodes.perception.networks.yolo import shrink
from har_nodes.perception.objects import ObjectFinder, ObjectSettings
from har_nodes.perception.skeletons import SkeletonFinder, SkeletonSettings
from har_nodes.records import Frame, Header, Intrinsics, Skeleton, Skeletons


@pytest.fixture
def finder(weights):
    return ObjectFinder(weights, ObjectSettings(runtime="onnxruntime"))


def test_objects_have_class_probability_box_position_and_attributes(finder, person_photo):
    frame = Frame(
        Header(), person_photo, np.full((640, 480), 7.0, np.float32), Intrinsics(500, 500, 240, 320)
    )
    found = finder.update(frame)
    bus = next(thing for thing in found.objects if thing.name == "bus")
    assert found.class_probabilities[found.class_names.index("bus")] == pytest.approx(
        bus.probability, abs=1e-4
    )
    assert bus.probability > 0.7
    assert bus.box_px[2] - bus.box_px[0] > 400
    assert bus.position_m[2] == 7
    assert bus.rgb_histogram.reshape(3, 8).sum(axis=1) == pytest.approx(1, abs=0.01)
    assert np.linalg.norm(bus.hog) == pytest.approx(1, abs=0.01)


def test_still_view_is_only_rechecked_and_a_changing_one_is_followed(finder, person_photo):
    def looks(images):
        finder.reset()
        frames = (
            Frame(Header(n * 10**9 // 30), image) for n, image in zip(range(60), itertools.cycle(images))
        )
        return sum(finder.update(frame) is not None for frame in frames)

    assert looks([person_photo]) == 2
    assert looks([np.roll(person_photo, shift, axis=1) for shift in range(0, 70, 10)]) == 7


def test_beside_people_the_detector_runs_a_third_as_often_once_it_has_met_them(finder, person_photo):
    def looks(ids_at):
        finder.reset()
        count = 0
        for index in range(40):
            header = Header(index * 10**8)
            people = Skeletons(header, skeletons=tuple(map(sample_person, ids_at(index))))
            count += bool(finder.update(Frame(header, np.roll(person_photo, 9 * index, axis=1)), people))
        return count

    assert looks(lambda index: ()) == 14
    assert looks(lambda index: (1,)) == 3 + 3
    assert looks(lambda index: (1, 2)[: 1 + (index >= 20)]) == 3 + 1 + 3 + 1


@pytest.mark.parametrize(("rate_hz", "beside_people_hz"), [(0.5, 0.5), (1, 1), (3, 1), (9, 3)])
def test_a_low_rate_is_not_lowered_until_objects_expire(rate_hz, beside_people_hz):
    assert ObjectSettings(object_rate_hz=rate_hz).rate_beside_people_hz == beside_people_hz


def sample_person(key):
    joints_px, unseen = np.zeros((17, 2), np.float32), np.zeros(17, np.float32)
    return Skeleton(key, box_px=np.array([0.0, 0, 50, 100]), joints_px=joints_px, joint_confidences=unseen)


def test_histogram_is_red_then_green_then_blue_also_for_a_box_on_the_edge():
    red = np.full((20, 20, 3), (0, 100, 255), np.uint8)
    histogram, _ = attributes(red, np.array([20.0, 20, 20, 20]))
    assert histogram.reshape(3, 8).argmax(axis=1).tolist() == [7, 3, 0]


def test_closer_look_finds_small_things_in_hands_that_the_whole_frame_misses(finder, weights, data):
    people, close, whole = SkeletonFinder(weights, SkeletonSettings()), 0, 0
    with tarfile.open(data / "stills" / "photos_more.tar") as archive:
        photos = [
            archive.extractfile(m).read() for m in archive if m.isfile() and m.name.startswith("texting")
        ]
    for photo in photos:
        room = np.full((480, 640, 3), 120, np.uint8)
        small = shrink(cv2.imdecode(np.frombuffer(photo, np.uint8), cv2.IMREAD_COLOR), 280)
        room[100 : 100 + small.shape[0], 150 : 150 + small.shape[1]] = small
        frame = Frame(Header(), room)
        people.reset()
        close += any(
            thing.name == "cell_phone" for thing in finder.update(frame, people.update(frame)).objects
        )
        whole += any(thing.name == "cell_phone" for thing in finder.update(frame).objects)
    assert close > 1.3 * whole > 0
