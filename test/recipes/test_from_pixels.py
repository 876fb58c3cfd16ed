import cv2

from har_nodes.counter.naming.gallery import Gallery
from har_nodes.counter.watcher import CounterSettings, CounterWatcher
from har_nodes.demo.drawn_counter import CEREAL, SHAPES, drawn_views
from har_nodes.fusion.episodes import RecipeEpisodes
from har_nodes.recipes.book import RecipeBook
from har_nodes.recipes.scorer import RecipeScorer
from har_nodes.records import Action, EventKind


def test_enrolled_photos_and_a_drawn_counter_give_the_events_the_recipe_and_the_missing_milk(har, tmp_path):
    book = RecipeBook.load()
    for name in book.recipe("cereal").needed:
        photos = [tmp_path / f"{name}_{view}.png" for view in range(5)]
        for path, (photo, _) in zip(photos, drawn_views(SHAPES[name]), strict=True):
            cv2.imwrite(str(path), photo)
        enrolled = har("enroll", name, *photos)
        assert enrolled.returncode == 0, enrolled.stderr

    watcher = CounterWatcher(CounterSettings(), Gallery.load(None), None)
    counters = list(filter(None, map(watcher.update, CEREAL.frames())))
    answers = list(map(RecipeScorer(book).update, counters))
    episodes = RecipeEpisodes()
    started, missing = (event for answer in answers for event in episodes.update(answer))

    actions = [
        (thing.name, thing.action) for c in counters for thing in c.objects if thing.action >= Action.ADD
    ]
    assert actions == [(event.name, event.action) for event in CEREAL.events()]
    assert (started.kind, started.label) == (EventKind.RECIPE_STARTED, "cereal")
    assert (missing.kind, missing.items) == (EventKind.ITEM_MISSING, ("milk",))
    assert missing.header.stamp_s < next(step.start_s for step in CEREAL.steps if step.name == "milk")
    assert (answers[-1].recipe, answers[-1].missing) == ("cereal", ())
