"""Nothing is enrolled: the real networks name real photos from the recipe book's words."""

from functools import partial

import cv2
import numpy as np
import pytest
from scenes.filming import at, events, timed_events
from scenes.footage import clip, filmed, with_noise
from scenes.groceries import photos, setting_down

from har_nodes.counter.naming.vocabulary import Vocabulary, with_bundled_vectors
from har_nodes.fusion.pipeline import Pipeline
from har_nodes.fusion.router import Router
from har_nodes.fusion.stages.counter_encoder import CounterEncoder
from har_nodes.perception.networks.encoder import load_encoder
from har_nodes.perception.networks.runtimes import RuntimeSettings
from har_nodes.perception.networks.weights import ENCODER_SHA256, detector_classes
from har_nodes.recipes.book import RecipeBook
from har_nodes.records import Counter, Event, EventKind, RecipeScores, Skeleton, Skeletons

NODES = {"nodes": "object,motion,fusion"}


def run(frames, weights, **files):
    pipeline = Pipeline(weights=weights, parameters=NODES, **files)
    records = [record for frame in frames for record in pipeline.update(frame)]
    return [[each for each in records if isinstance(each, kind)] for kind in (Counter, RecipeScores, Event)]


def announced(happenings):
    return [item for event in happenings if event.kind == EventKind.ITEM_MISSING for item in event.items]


@pytest.mark.parametrize("with_milk", [True, False])
def test_cereal_box_and_bowl_give_cereal_and_ask_for_milk_that_is_not_there(data, encoder_weights, with_milk):
    paths = {
        "milk": data / "freiburg" / "milk" / "MILK0006.png",
        "bowl": data / "imagenet" / "n03775546_mixing_bowl.JPEG",
        "cereal": data / "freiburg" / "cereal" / "CEREAL0009.png",
    }
    if not all(path.exists() for path in paths.values()):
        pytest.skip("needs Freiburg Groceries and the ImageNet samples in HAR_DATA (see docs/data.md)")
    names = list(paths)[not with_milk :]
    frames = setting_down(data, *(cv2.imread(str(paths[name])) for name in names))
    counters, scores, happenings = run(frames, encoder_weights)
    assert events(counters) == [("ADD", name) for name in names]
    assert scores[-1].recipe == "cereal"
    assert ("milk" in scores[-1].missing, "milk" in announced(happenings)) == (not with_milk,) * 2


def test_juice_carton_gives_juice_and_an_onion_is_none_of_the_books(data, encoder_weights):
    cartons = photos(data, "grocery")
    frames = setting_down(data, photos(data, "coil100")["obj2"][0], cartons["bravo_orange_juice"][0])
    counters, scores, happenings = run(frames, encoder_weights)
    assert events(counters) == [("ADD", ""), ("ADD", "juice")]
    assert (scores[-1].recipe, announced(happenings)) == ("juice", ["glass"])


def test_writing_a_name_in_the_book_is_enough(data, encoder_weights, tmp_path):
    book = tmp_path / "book.yaml"
    book.write_text("recipes:\n  punch:\n    ingredients: Orange juice, apple juice\n")
    frames = setting_down(data, photos(data, "grocery")["god_morgon_orange_juice"][0])
    counters, scores, _ = run(frames, encoder_weights, recipes=book)
    assert events(counters) == [("ADD", "orange_juice")]
    assert (scores[-1].recipe, scores[-1].missing) == ("punch", ("apple_juice",))


def test_no_frame_waits_for_a_look_and_the_action_comes_with_its_name(data, encoder_weights):
    router, jobs = Router.offline({"nodes": "motion", "weights": encoder_weights}), []
    router.defer = lambda runner, job: jobs.append(job)
    *frames, last = list(setting_down(data, photos(data, "grocery")["bravo_orange_juice"][0]))[:-1]
    before = [each for frame in frames for each in router.route(frame) if isinstance(each, Counter)]
    assert before[-1].header.stamp_s > last.header.stamp_s - 0.5
    assert events(before) == []
    for job in jobs:
        job.run()
    assert events(each for each in router.route(last) if isinstance(each, Counter)) == [("ADD", "juice")]


def test_encoder_overrules_the_detector_only_where_the_picture_says_otherwise(data, encoder_weights):
    encoder = CounterEncoder(encoder_weights, RuntimeSettings())
    vocabulary, things = encoder.vocabulary(RecipeBook.load().objects), photos(data, "coil100")
    mug, onion, milk = things["obj10"][0], things["obj2"][0], photos(data, "grocery")["arla_standard_milk"][0]
    embed = partial(load_encoder(encoder_weights, RuntimeSettings()).embed, in_detail=True)
    assert vocabulary.name(embed(mug), "cup", 0.4) == "cup"
    assert vocabulary.name(embed(onion), "cup", 0.4) == ""
    assert vocabulary.name(embed(milk), "bottle", 0.8) == "milk"


def test_bundled_book_needs_no_text_side():
    def refuse(texts):
        raise AssertionError(f"run tools/embed_counter_words.py: {texts}")

    embed = with_bundled_vectors(refuse, ENCODER_SHA256["model.safetensors"][:12])
    vocabulary = Vocabulary(RecipeBook.load().objects, detector_classes(None), embed)
    assert vocabulary.name(embed(["a package of sugar"])[0]) == "sugar"
    assert vocabulary.shows_no_object(embed(["a wall clock"])[0])


def test_clock_on_the_wall_of_a_real_room_is_never_listed(data, encoder_weights):
    room = cv2.resize(clip(data / "home_video" / "fall_s1_15.mp4", 5.5)(0), (250, 250))
    counters, _, _ = run(filmed(with_noise(room), 3, 10), encoder_weights)
    assert len(counters) > 8
    assert not any(counter.objects for counter in counters)


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        ("garant_ecological_medium_fat_milk", [("MOVE", "milk")]),
        ("bravo_apple_juice", [("ADD", "juice"), ("REMOVE", "milk")]),
    ],
    ids=["moved", "exchanged"],
)
def test_green_carton_that_turns_up_elsewhere_is_the_same_or_another(data, encoder_weights, second, expected):
    cartons = photos(data, "grocery")
    first = list(setting_down(data, cartons["garant_ecological_medium_fat_milk"][4]))
    bare, elsewhere = first[0].image_bgr, first[0].image_bgr.copy()
    elsewhere[190:320, 300:430] = cv2.resize(cartons[second][4], (130, 130), interpolation=cv2.INTER_AREA)
    frames = filmed(
        lambda at_s: bare if at_s < 0.5 else first[-1].image_bgr if at_s < 2.5 else elsewhere, 4, 10
    )
    added, *later = events(run(frames, encoder_weights)[0])
    assert (added, sorted(later)) == (("ADD", "milk"), expected)


def test_carton_set_down_on_a_tray_is_an_object_of_its_own(data, encoder_weights):
    bare = next(setting_down(data)).image_bgr
    with_tray = bare.copy()
    with_tray[150:330, 60:280] = cv2.resize(photos(data, "coil100")["obj35"][0], (220, 180))
    with_juice = with_tray.copy()
    with_juice[175:305, 100:230] = cv2.resize(photos(data, "grocery")["bravo_orange_juice"][0], (130, 130))
    frames = filmed(lambda at_s: bare if at_s < 0.5 else with_tray if at_s < 2.5 else with_juice, 3.3, 10)
    tray, carton = events(run(frames, encoder_weights)[0])
    assert (tray[0], carton) == ("ADD", ("ADD", "juice"))


def test_milk_that_stood_there_from_the_start_is_listed_before_the_first_action(data, encoder_weights):
    cartons = photos(data, "grocery")
    frames = list(
        setting_down(data, cartons["garant_ecological_medium_fat_milk"][4], cartons["bravo_orange_juice"][0])
    )
    counters, _, _ = run(frames[20:], encoder_weights)
    assert events(counters) == [("ADD", "juice")]
    assert "milk" in at(counters, timed_events(counters)[0][0])


@pytest.mark.parametrize(("kind", "name"), [("onion", ""), ("carton", "juice")])
def test_beside_a_person_only_news_with_a_name_has_the_stock_named(data, encoder_weights, kind, name):
    cartons = photos(data, "grocery")
    placed = {"onion": photos(data, "coil100")["obj2"][0], "carton": cartons["bravo_orange_juice"][0]}[kind]
    frames = list(setting_down(data, cartons["garant_ecological_medium_fat_milk"][4], placed))[20:]
    router, counters = Router.offline({"nodes": "motion", "weights": encoder_weights}), []
    bystander = Skeleton(1, box_px=np.float32([0, 0, 20, 60]))
    for frame in frames:
        list(router.route(Skeletons(frame.header, joint_names=(), skeletons=(bystander,))))
        counters += (one for one in router.route(frame) if isinstance(one, Counter))
    assert events(counters) == [("ADD", name)]
    assert ("milk" in at(counters, timed_events(counters)[0][0])) == bool(name)
