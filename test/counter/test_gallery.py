import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes.cartons import CARTONS, carton, on_counter, photo

from har_nodes import storage
from har_nodes.counter.naming.cutout import cut_out
from har_nodes.counter.naming.gallery import MAX_VIEWS, Gallery, bhattacharyya, reject_distance
from har_nodes.counter.naming.histograms import VIEW_SIZE, paper_histogram, view_histogram
from har_nodes.errors import HarError
from har_nodes.research.datasets.object_views import read_views


def enrolled(names, backdrop="plain"):
    gallery = Gallery()
    for name in names:
        for view in range(5):
            gallery.add(name, photo(name, view, backdrop))
    return gallery


@pytest.fixture(scope="module", params=["plain", "cluttered", "none"])
def from_photos(request):
    return enrolled(("milk", "juice", "cereal"), request.param)


@pytest.mark.parametrize(("height_px", "gain"), [(40, 0.6), (90, 1.0), (300, 1.1)])
def test_object_from_photos_is_named_on_the_counter_and_a_stranger_is_not(from_photos, height_px, gain):
    names = {name: from_photos.match(*on_counter(name, height_px, gain)) for name in CARTONS}
    assert names == {"milk": "milk", "juice": "juice", "cereal": "cereal", "soap": ""}


@pytest.mark.parametrize("gains_bgr", [(0.9, 1, 1.1), (1.1, 1, 0.9)], ids=["a lamp", "daylight"])
def test_white_carton_is_named_in_light_of_another_color_and_a_stranger_is_not(gains_bgr):
    gallery = enrolled(("milk", "juice"))
    for name, expected in (("milk", "milk"), ("soap", "")):
        image, mask = on_counter(name, gain=0.85)
        image = cv2.transform(image, np.diag(gains_bgr))
        assert gallery.nearest(view_histogram(image, mask)).name == ""
        assert gallery.match(image, mask) == expected


def test_black_and_white_objects_differ_although_both_are_gray():
    gallery, mask = Gallery(), np.ones((40, 40), bool)
    gallery.add("black", np.full((40, 40, 3), 25, np.uint8), mask)
    gallery.add("white", np.full((40, 40, 3), 230, np.uint8), mask)
    assert [gallery.match(np.full((40, 40, 3), level, np.uint8), mask) for level in (20, 150)] == [
        "black",
        "white",
    ]


def test_label_that_has_the_counters_color_and_is_missing_from_the_mask_still_counts():
    image, mask = on_counter("milk")
    mask[30:62, 14:38] = False
    assert enrolled(("milk", "soap")).match(image, mask) == "milk"


def test_photo_without_a_mask_is_named():
    assert enrolled(("milk", "juice")).match(photo("juice", 7, "plain")) == "juice"


def test_empty_gallery_and_empty_mask_name_nothing():
    image, mask = on_counter("milk")
    assert Gallery.load(None).match(image, mask) == enrolled(["milk"]).match(image, mask & False) == ""
    with pytest.raises(HarError, match="mask is empty"):
        Gallery().add("milk", image, mask & False)
    with pytest.raises(HarError, match="too small"):
        Gallery().add("milk", image[:1, :1])


@given(st.integers(1, 70), st.integers(1, 70), st.floats(0, 1), st.integers(0, 1000))
def test_any_image_and_mask_give_a_histogram(height, width, density, seed):
    random = np.random.default_rng(seed)
    image = random.integers(0, 256, (height, width, 3), np.uint8) * np.uint8(seed % 5 > 0)
    mask = random.random((height, width)) < density
    mask[random.integers(height), random.integers(width)] = True
    padded = np.pad(image, ((15, 0), (15, 0), (0, 0)), "edge")
    for view in (view_histogram(image, mask), view_histogram(padded, cut_out(padded))):
        assert view.shape == (VIEW_SIZE,)
        assert view.min() >= 0
        assert view.sum() == pytest.approx(1, abs=1e-4)


def test_distance_equals_opencvs():
    first, second = (view_histogram(*on_counter(name)) for name in ("milk", "juice"))
    expected = cv2.compareHist(first, second, cv2.HISTCMP_BHATTACHARYYA)
    assert bhattacharyya(np.sqrt(first) @ np.sqrt(second)) == pytest.approx(expected, abs=1e-5)


def test_papers_histogram_ignores_brightness_and_sets_black_and_white_apart():
    pixels = np.array([[(20, 50, 130), (30, 75, 195), (5, 5, 5), (250, 250, 250)]], np.uint8)
    histogram = paper_histogram(pixels, np.ones((1, 4)))
    assert {int(cell): histogram[cell] for cell in np.flatnonzero(histogram)} == {
        62: 0.5,
        100: 0.25,
        101: 0.25,
    }


def test_histogram_is_the_one_that_format_1_galleries_hold():
    image = np.dstack(np.mgrid[:3, :40, :60].prod(axis=0) % 200 + np.arange(60)).astype(np.uint8)
    view = view_histogram(image, np.ones((40, 60), bool))
    assert np.sqrt(view) @ np.cos(np.arange(VIEW_SIZE)) == pytest.approx(-0.1634, abs=0.002)


def test_object_is_cut_out_of_a_shaded_backdrop():
    backdrop = np.linspace(140, 200, 200)[:, None] * np.ones((200, 200, 3))
    backdrop[40:160, 70:130] = carton("milk", 120)
    expected = np.pad(np.ones((120, 60), bool), ((40, 40), (70, 70)))
    assert (cut_out(backdrop.astype(np.uint8)) != expected).mean() < 0.02


def test_saved_gallery_answers_alike_and_holds_only_histograms(tmp_path):
    gallery = enrolled(("milk", "juice"))
    gallery.save(tmp_path / "gallery.npz")
    view = view_histogram(*on_counter("milk"))
    assert Gallery.load(tmp_path / "gallery.npz").nearest(view) == gallery.nearest(view)
    _, arrays = storage.load_arrays(tmp_path / "gallery.npz", "gallery", 1)
    assert np.vstack([rows for rows in arrays.values() if len(rows)]).sum(axis=1) == pytest.approx(
        1, abs=1e-4
    )


@pytest.mark.parametrize(
    ("names", "views"),
    [
        (["a"], np.zeros((1, 7))),
        (["a", "b"], np.zeros((1, VIEW_SIZE))),
        (["a"], np.full((1, VIEW_SIZE), np.nan)),
        ([3], np.zeros((1, VIEW_SIZE))),
    ],
)
def test_damaged_gallery_is_refused(tmp_path, names, views):
    storage.save_arrays(
        tmp_path / "g.npz", "gallery", 1, {"views": names, "photos": names}, {"views": views, "photos": views}
    )
    with pytest.raises(HarError, match="damaged"):
        Gallery.load(tmp_path / "g.npz")


def test_repeated_photos_change_nothing_and_views_are_limited():
    gallery = enrolled(["milk"])
    gallery.merge(enrolled(["milk"]))
    views = gallery.views("milk")
    assert reject_distance(np.vstack([views, views])) == reject_distance(views)
    assert (gallery.names, len(gallery.views("MILK"))) == (("milk",), 5)
    with pytest.raises(HarError, match="more than"):
        for view in np.eye(MAX_VIEWS, VIEW_SIZE):
            gallery.add_view("milk", view)


def test_coil_photos_are_named_when_cut_out_of_a_counter(data):
    photos = sorted(read_views(data / "object_views" / "coil100.tar"), key=lambda each: each.order)
    gallery, random, right = Gallery(), np.random.default_rng(0), []
    for index, each in enumerate(photos):
        if index % 18 in (0, 4, 7, 11, 14):
            gallery.add(each.name, each.image_bgr)
    for each in (each for index, each in enumerate(photos) if index % 18 in (2, 9, 16)):
        mask = np.abs(each.image_bgr - np.median(each.image_bgr[:, [0, -1]], axis=(0, 1))).max(axis=2) > 18
        scene = np.where(mask[..., None], each.image_bgr, (150, 180, 205)) * random.uniform(0.6, 1.2)
        size = (int(random.integers(48, 200)),) * 2
        scene, cover = (
            cv2.resize(x.astype(float), size, interpolation=cv2.INTER_AREA) for x in (scene, mask)
        )
        noisy = (scene + random.normal(0, 3, scene.shape)).clip(0, 255).astype(np.uint8)
        right.append(gallery.match(noisy, cover > 0.3) == each.name)
    assert np.mean(right) >= 0.95
