"""Names an object from words: the encoder's nearest phrase, among the recipe book's objects and their rivals.

The rivals are what else is found on a counter. They let the answer be "none of the book's".
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache

import numpy as np

from har_nodes import storage
from har_nodes.counter.naming.classes import TABLEWARE, counter_name

BUNDLED_VECTORS = storage.BUNDLED / "counter_words.npz"

_GROCERIES = """
milk cereal coffee juice sugar chocolate tea water soda beer wine oil vinegar ketchup mustard mayonnaise
soy_sauce tomato_sauce jam honey peanut_butter pickles beans corn fish soup flour rice pasta salt spices cake
cookies crackers candy chips nuts bread butter cheese yogurt eggs meat pet_food detergent soap medicine
"""
_THINGS = """
cup glass bowl plate spoon fork knife bottle potted_plant box bag tin_can jar lid pot frying_pan kettle jug
tray coaster cutting_board basket sponge cloth sheet_of_paper toy tool pen fruit vegetable
"""
GROCERIES, THINGS = _GROCERIES.split(), _THINGS.split()
# A cup of coffee is a cup, and no package of coffee.
_ALSO = {
    "cup": ("a mug", "a cup of coffee"),
    "glass": ("a drinking glass", "a glass of juice", "a glass of milk"),
    "bowl": ("an empty bowl", "a bowl of cereal"),
    "plate": ("an empty plate",),
    "spoon": ("a teaspoon",),
    "bottle": ("a plastic bottle",),
    "potted_plant": ("a cactus",),
    "box": ("a cardboard box",),
    "bag": ("a snack bag",),
    "toy": ("a toy block",),
    "chocolate": ("a tub of cocoa drink powder", "a chocolate bar"),
    "coffee": ("a jar of instant coffee", "a bag of coffee beans"),
    "sugar": ("a paper bag of sugar",),
}
_NO_OBJECT = (
    *("a hand", "an arm", "a sleeve", "a face", "a person", "a shirt", "a leg", "a foot"),
    *("a shadow", "an empty table top", "a bare wall", "a floor", "a blurry patch"),
    *("a wall clock", "a framed picture on a wall", "a light switch", "a power outlet", "a door handle"),
)

# Differences of cosines between a picture and phrases, where 0.01 is about a factor of 3 in odds.
BOOK_ADVANTAGE = 0.005
LEAST_LEAD = 0.006
"""Over the book's next name: no name harms a recipe less than a wrong one."""
SYNONYM_HANDICAP = 0.01
DETECTOR_ADVANTAGE = 0.025
"""For a detection of probability 1."""
PLAINLY = 0.025
"""How far a name must beat what is no object, and how far it may be behind the nearest when enrolled."""
SYNONYM_COSINE = 0.915
"""Between two phrases: "müsli" and "cereal" are this close, "oat milk" and "yogurt" are not."""

EmbedWords = Callable[[Sequence[str]], np.ndarray]


def phrases(name: str, is_thing: bool, description: str = "") -> list[tuple[str, ...]]:
    """Return the groups of phrases for `name`. Each group is averaged, and the nearest group counts."""
    words = name.replace("_", " ")
    as_package, as_thing = (words, f"a package of {words}"), (words, f"a photo of a {words}")
    forms = [as_package] if name in GROCERIES else [as_thing] if is_thing else [as_package, as_thing]
    return [*forms, *((text,) for text in (*_ALSO.get(name, ()), description) if text)]


class Vocabulary:
    """`objects` maps the book's names to descriptions, which may be empty. `embed` may take seconds."""

    def __init__(self, objects: Mapping[str, str], class_names: Iterable[str], embed: EmbedWords) -> None:
        things = {*THINGS, *map(counter_name, class_names)} - {"", *GROCERIES}
        self._names = list(dict.fromkeys([*objects, *GROCERIES, *sorted(things)]))
        self._index = {name: index for index, name in enumerate(self._names)}
        self._in_book = np.arange(len(self._names)) < len(objects)
        self._is_thing = np.array([name in things for name in self._names])
        groups = [phrases(name, name in things, objects.get(name, "")) for name in self._names]
        groups.append([(text,) for text in _NO_OBJECT])
        own = [name for name in objects if name not in {*GROCERIES, *things}]
        # The last word of a name says what kind of thing it is: oat milk is milk.
        kinds = [phrases(word, False)[0] for name in own for word in (name, name.rpartition("_")[2])]
        flat = [group for each in groups for group in each]
        texts = list(dict.fromkeys(text for group in flat + kinds for text in group))
        vector_of = dict(zip(texts, embed(texts), strict=True))
        sums = np.array([sum(map(vector_of.__getitem__, group)) for group in flat + kinds])
        self._vectors, kind_vectors = np.split(
            sums / np.linalg.norm(sums, axis=1, keepdims=True), [len(flat)]
        )
        self._starts = np.cumsum([0, *map(len, groups[:-1])])
        # A rival that means the same as one of the book's names would take its objects.
        cosines = np.where(self._in_book, -1, kind_vectors @ self._vectors[self._starts[:-1]].T)
        self._bias = BOOK_ADVANTAGE * self._in_book
        self._bias[cosines.argmax(axis=1)[cosines.max(axis=1) > SYNONYM_COSINE]] = -SYNONYM_HANDICAP

    def name(self, embedding: np.ndarray, detected: str = "", probability: float = 0.0) -> str:
        """Return one of the book's names, else the detector's if the encoder bears it out, else ""."""
        cosines, no_object = self._cosines(embedding)
        scores = cosines + self._bias
        borne_out = False
        if (index := self._index.get(detected)) is not None:
            weighed = scores[index] + DETECTOR_ADVANTAGE * probability
            borne_out = weighed >= scores[self._is_thing].max()
            # A bottle of milk is milk. But what is eaten or drunk from is no package of anything.
            scores[index] = weighed if detected in TABLEWARE else scores[index]
        best = int(scores.argmax())
        close = self._in_book & (scores > scores[best] - LEAST_LEAD)
        if (
            self._in_book[best]
            and scores[best] > no_object + PLAINLY
            and (close.sum() == 1 or self._is_thing[best])
        ):
            return self._names[best]
        return detected if borne_out else ""

    def shows_no_object(self, embedding: np.ndarray) -> bool:
        """Tell whether the picture is most like a body, a shadow or a bare surface."""
        cosines, no_object = self._cosines(embedding)
        return bool(no_object > cosines.max())

    def nearest(self, embedding: np.ndarray) -> str:
        """Return what the picture looks most like, in the book or not."""
        return self._names[int(self._cosines(embedding)[0].argmax())]

    def is_far_from(self, embedding: np.ndarray, name: str) -> bool:
        cosines, _ = self._cosines(embedding)
        return bool(cosines[self._index[name]] < cosines.max() - PLAINLY)

    def _cosines(self, embedding: np.ndarray) -> tuple[np.ndarray, float]:
        """Return the cosine with each name, and with the nearest thing that is no object."""
        cosines = np.maximum.reduceat(self._vectors @ embedding, self._starts)
        return cosines[:-1], float(cosines[-1])


def with_bundled_vectors(embed: EmbedWords, encoder_id: str) -> EmbedWords:
    """Spare `embed` the rivals and the bundled book, so that a default install never runs the text side."""

    def embed_the_rest(texts: Sequence[str]) -> np.ndarray:
        vector_of = dict(_bundled(encoder_id))
        if rest := [text for text in texts if text not in vector_of]:
            vector_of.update(zip(rest, embed(rest), strict=True))
        return np.array([vector_of[text] for text in texts], np.float32)

    return embed_the_rest


@cache
def _bundled(encoder_id: str) -> dict[str, np.ndarray]:
    facts, arrays = storage.load_arrays(BUNDLED_VECTORS, "words", 1)
    return dict(zip(facts["texts"], arrays["vectors"], strict=True)) if facts["encoder"] == encoder_id else {}
