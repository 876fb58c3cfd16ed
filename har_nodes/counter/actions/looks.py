"""The encoder's looks at the counter: one for each object that has come to rest. No frame waits for one."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from har_nodes.counter.actions.inventory import Inventory, Item
from har_nodes.counter.naming.classes import joined_name
from har_nodes.counter.naming.gallery import Gallery, Segment, embedding_distance
from har_nodes.counter.naming.vocabulary import THINGS, Vocabulary
from har_nodes.counter.regions import Region
from har_nodes.counter.thresholds import EXCHANGE_DISTANCE, MAX_STOCK_LOOKS, MAX_WAIT_S
from har_nodes.records import Action


@dataclass(eq=False)
class ObjectLook:
    """Whoever takes it sets `segment.embedding`, on any thread."""

    segment: Segment
    region: Region
    placed_s: float | None
    earlier: "ObjectLook | None" = None
    """The look at the same object before it was moved."""
    taken: bool = False
    judged: bool = False
    name: str = ""
    named_from: tuple = ()


class ObjectLooks:
    """While `enabled`, actions wait for the names of their objects, and of those that stand around them."""

    def __init__(self, inventory: Inventory) -> None:
        self.enabled = False
        self.vocabulary: Vocabulary | None = None
        self.gallery = Gallery()
        self._inventory = inventory
        self.reset()

    def reset(self) -> None:
        self._looks: dict[Item, ObjectLook] = {}
        self._due: list[ObjectLook] = []
        self._stock_looks = 0
        self._waiting_since_s: float | None = None

    def update(
        self, cut_out: Callable[[Region], Segment], stamp_s: float, is_still: bool, is_relaxed: bool
    ) -> bool:
        """Ask for new looks, and use those that are done. Return whether the actions must wait.

        While `is_relaxed`, most news is a fold or a shadow, so the stock waits for news with a name.
        """
        if not self.enabled:
            return False
        items = self._inventory.items
        self._looks = {item: self._looks[item] for item in items if item in self._looks}
        for item in self._inventory.standing:
            look = self._looks.get(item)
            if (look is None or look.placed_s != item.placed_s) and (item.news or not item.is_covered):
                earlier = look if look and look.judged else None
                self._looks[item] = ObjectLook(cut_out(item.region), item.region, item.placed_s, earlier)
        for item, look in list(self._looks.items()):
            if look.segment.embedding is not None and self.vocabulary:
                self._name(item, look, self.vocabulary)
        news = [item for item in self._inventory.items if item.news]
        self._ask(stock_too=is_still or any(not is_relaxed or self.name(item) for item in news))
        if not (news and self._due):
            self._waiting_since_s = None
        elif self._waiting_since_s is None:
            self._waiting_since_s = stamp_s
        return self._waiting_since_s is not None and stamp_s - self._waiting_since_s < MAX_WAIT_S

    def take(self, most: int | None = None) -> list[ObjectLook]:
        """Return each look that is due, once."""
        looks = [look for look in self._due if not look.taken][:most]
        for look in looks:
            look.taken = True
        return looks

    def is_pending(self, item: Item) -> bool:
        """Tell whether an unnamed shape in the first picture, such as a wall clock, still awaits its look."""
        look = self._looks.get(item)
        return self.enabled and item.doubtful and item.placed_s is None and not (look and look.judged)

    def name(self, item: Item) -> str:
        look = self._looks.get(item) if self.enabled else None
        if look is None or (not look.judged and look.placed_s is None):
            return item.name
        return look.name if look.judged else look.earlier.name if look.earlier else ""

    def _ask(self, stock_too: bool) -> None:
        """What was placed comes last: a recipe must not start while its milk still waits for a name."""
        waiting = [look for look in self._looks.values() if not look.judged]
        stock = [look for look in waiting if look.placed_s is None]
        due = [look for look in stock if look in self._due]
        if stock_too:
            new = sorted((look for look in stock if look not in due), key=lambda look: -look.region.area)
            due += (new := new[: MAX_STOCK_LOOKS - self._stock_looks])
            self._stock_looks += len(new)
        self._due = due + [look for look in waiting if look.placed_s is not None]

    def _name(self, item: Item, look: ObjectLook, vocabulary: Vocabulary) -> None:
        evidence = (vocabulary, item.by_color, item.by_shape, item.shape_probability)
        if evidence == look.named_from:
            return
        embedding, earlier = look.segment.embedding, look.earlier
        assert embedding is not None
        by_color_alone = "" if self.gallery.has_embeddings(item.by_color) else item.by_color
        enrolled = by_color_alone or self.gallery.identify(look.segment).name
        by_words = vocabulary.name(embedding, item.by_shape, item.shape_probability)
        look.name, look.named_from = joined_name(enrolled, by_words), evidence
        if earlier and earlier.name and earlier.named_from[0] is vocabulary:
            if item.news is Action.MOVE and _is_another(look, earlier):
                former = replace(item, region=earlier.region)
                self._looks[former], look.earlier = earlier, None
                self._inventory.exchange(former, item)
            else:
                look.name = enrolled or earlier.name
            earlier.earlier = None
        unproven = not look.judged and (item.doubtful or not (earlier or item.news is Action.MOVE))
        is_contents = item.doubtful and item.news is Action.ADD
        is_package = not look.judged and look.name not in THINGS
        if unproven and not look.name and (is_contents or vocabulary.shows_no_object(embedding)):
            self._inventory.dismiss(item)
        elif (look.name and (item.id or item.by_shape or is_package)) or (item.id and item.placed_s):
            self._inventory.confirm(item)
        look.judged = True


def _is_another(look: ObjectLook, earlier: ObjectLook) -> bool:
    """Colors cannot tell one white carton from the next."""
    now, before = look.segment.embedding, earlier.segment.embedding
    assert now is not None and before is not None
    return look.name not in ("", earlier.name) and float(embedding_distance(now @ before)) > EXCHANGE_DISTANCE
