from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from scenes import groceries
from scenes.cartons import on_counter, photo
from scenes.filming import events

from har_nodes.cli.enroll import command
from har_nodes.counter.naming.gallery import Gallery
from har_nodes.demo.drawn_counter import SHAPES, STEP_S, DrawnCounter, Step, drawn_views
from har_nodes.errors import HarError
from har_nodes.fusion.pipeline import Pipeline

PLACES = ((200, 200), (400, 250), (600, 200), (550, 400), (330, 420))


def enroll(*arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False).output


def photos(folder, name):
    (folder / name).mkdir()
    for view in range(5):
        cv2.imwrite(str(folder / name / f"{view}.JPG"), photo(name, view))
    return folder / name


def film(path, moves):
    steps = tuple(Step(1 + index * (STEP_S + 0.6), *move) for index, move in enumerate(moves))
    scene = DrawnCounter({"cup": (730, 520)}, steps, steps[-1].start_s + STEP_S + 0.6)
    video = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"MJPG"), 10, (320, 240))
    for frame in scene.frames():
        video.write(frame.image_bgr)
    video.release()
    return path


def drawn_name(name):
    return Gallery.load().match(*next(drawn_views(SHAPES[name])))


def test_photos_are_enrolled_listed_and_forgotten(tmp_path, har, har_home):
    assert har("enroll", "Oat  Milk", photos(tmp_path, "milk")).returncode == 0
    enroll("juice", *photos(tmp_path, "juice").iterdir())
    assert enroll("--list") == "juice\t5 views\noat_milk\t5 views\n"
    assert Gallery.load().match(*on_counter("milk")) == "oat_milk"
    enroll("--forget", "OAT-MILK")
    assert Gallery.load().names == ("juice",)
    assert [file.name for file in har_home.iterdir()] == ["gallery.npz"]


def test_look_alike_is_pointed_out(tmp_path):
    enroll("milk", folder := photos(tmp_path, "milk"))
    assert "cream looks much like milk" in enroll("cream", folder)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "give one of"),
        (("--list", "milk"), "give one of"),
        (("--forget", "mlik"), "did you mean 'milk'"),
        (("juice", "milk/0.JPG", "missing.jpg"), "cannot read missing.jpg"),
        (("juice", "har_home"), "holds no photos"),
        (("milk/0.JPG", "milk/1.JPG"), "name comes first"),
        ((" ", "milk"), "printable characters"),
        (("juice", "milk", "--gallery", "milk/0.JPG"), "not a gallery file"),
        (("juice", "--source", "milk/0.JPG"), "ended before"),
        (("--recipe", "cerial"), "nearest are cereal"),
    ],
)
def test_mistake_is_named_and_changes_nothing(tmp_path, monkeypatch, har_home, arguments, message):
    monkeypatch.chdir(tmp_path)
    enroll("milk", photos(tmp_path, "milk"))
    before = (har_home / "gallery.npz").read_bytes()
    with pytest.raises(HarError, match=message):
        enroll(*arguments)
    assert (har_home / "gallery.npz").read_bytes() == before


def test_watching_takes_five_set_downs_and_ignores_a_cup_moved_meanwhile(tmp_path):
    moves = [("milk", place) for place in PLACES]
    moves.insert(2, ("cup", (100, 500)))
    assert "5 of 5" in enroll("milk", "--source", film(tmp_path / "milk.avi", moves))
    assert (drawn_name("milk"), drawn_name("cup")) == ("milk", "")


def test_recipe_walks_through_what_the_detector_cannot_name(tmp_path):
    moves = [*(("cereal", place) for place in PLACES), ("cereal", (110, 480)), *(("milk", x) for x in PLACES)]
    said = enroll("--recipe", "Cereal", "--source", film(tmp_path / "cereal.avi", moves))
    assert "bowl: the detector knows it" in said
    assert [drawn_name(name) for name in ("cereal", "milk")] == ["cereal", "milk"]
    assert "milk: enrolled" in enroll("--recipe", "cereal")


def test_six_at_once_store_six(tmp_path, har):
    folder, names = photos(tmp_path, "milk"), tuple("abcdef")
    with ThreadPoolExecutor(len(names)) as pool:
        assert all("Enrolled" in x.stdout for x in pool.map(lambda name: har("enroll", name, folder), names))
    assert Gallery.load().names == names


def test_snapshot_outlines_each_view_and_replaces_no_photo(tmp_path, har_home):
    folder = photos(tmp_path, "milk")
    with pytest.raises(HarError, match="would overwrite an input"):
        enroll("milk", folder, "--snapshot", folder / "0.JPG")
    assert not (har_home / "gallery.npz").exists()
    enroll("milk", folder, "--snapshot", tmp_path / "views.png")
    tiles = np.hsplit(cv2.imread(str(tmp_path / "views.png")), 5)
    assert all((tile == (0, 255, 0)).all(axis=2).sum() > 300 for tile in tiles)


def saved(folder, images):
    folder.mkdir()
    for index, image in enumerate(images):
        cv2.imwrite(str(folder / f"{index}.png"), image)
    return folder


def test_mug_enrolled_as_butter_gets_a_warning(tmp_path, data, encoder_weights):
    folder = saved(tmp_path / "mug", groceries.photos(data, "coil100")["obj10"][:2])
    as_butter, as_cup = (enroll(name, folder, "--weights", encoder_weights) for name in ("butter", "cup"))
    assert "To the encoder it looks like cup." in as_butter
    assert "To the detector it looks like" in as_butter
    assert "far from butter" in as_butter
    assert "Warning" not in as_cup


def test_enrolled_carton_wins_over_the_words_and_its_look_alike_does_not(tmp_path, data, encoder_weights):
    cartons = groceries.photos(data, "grocery")
    ours, other = cartons["arla_standard_milk"], cartons["garant_ecological_medium_fat_milk"]
    enroll("cream", saved(tmp_path / "ours", ours[::3]), "--weights", encoder_weights)
    pipeline = Pipeline(weights=encoder_weights, parameters={"nodes": "motion"})
    frames = groceries.setting_down(data, ours[0], other[0])
    assert events(x for frame in frames for x in pipeline.update(frame)) == [
        ("ADD", "cream"),
        ("ADD", "milk"),
    ]
