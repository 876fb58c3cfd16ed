"""One picture of what the pipeline sees and says, for /har/debug_image and `har replay --video`."""

from collections import deque

import numpy as np

from har_nodes.body import FACE, bones, joint_name
from har_nodes.records import (
    Activity,
    Counter,
    CounterObject,
    Event,
    EventKind,
    EvidenceKind,
    Frame,
    Header,
    Objects,
    People,
    RecipeScores,
    Skeleton,
    Skeletons,
    State,
)
from har_nodes.views.bones import joints_of, seen_joints
from har_nodes.views.overlay.canvas import Canvas
from har_nodes.views.style import (
    ACTION_COLORS,
    ALARM,
    DARK,
    EVIDENCE,
    GRAY,
    SLATE,
    WHITE,
    action_text,
    label_color,
    reasons,
    verdict,
)

_PLAIN_SIZE_PX = (640, 480)
_MAX_PLAIN_SIDE_PX = 4096
_SHOWN_FOR_S = 2.5
_MAX_ACTIONS = 6
_MAX_RECIPES = 4
_NOTHING = Header()
_UNANSWERED = Activity(_NOTHING, State.UNKNOWN)


class Overlay:
    """Holds the latest record of each kind; all the work is in `draw`."""

    def __init__(self) -> None:
        self._skeletons = Skeletons(_NOTHING)
        self._objects = Objects(_NOTHING)
        self._people = People(_NOTHING)
        self._counter = Counter(_NOTHING)
        self._recipes = RecipeScores(_NOTHING)
        self._actions: deque[tuple[Header, CounterObject]] = deque(maxlen=_MAX_ACTIONS)
        self._handled: set[int] = set()
        self._down: dict[int, str] = {}
        self._status = ""

    def update(self, record: object) -> None:
        if isinstance(record, Skeletons):
            self._skeletons = record
        elif isinstance(record, Objects):
            if record.header.frame_id == self._skeletons.header.frame_id:
                self._objects = record
        elif isinstance(record, People):
            self._people = record
        elif isinstance(record, Counter):
            self._counter = record
            self._handled = {
                one.id for one in record.objects if one.id in self._handled or one.action in ACTION_COLORS
            }
            self._actions.extend(
                (record.header, one) for one in record.objects if one.action in ACTION_COLORS
            )
        elif isinstance(record, RecipeScores):
            self._recipes = record
        elif isinstance(record, Event):
            if record.kind == EventKind.PERSON_DOWN:
                self._down[record.person_id] = record.label
            elif record.kind in (EventKind.PERSON_UP, EventKind.PERSON_LEFT):
                self._down.pop(record.person_id, None)
        elif isinstance(record, Activity):
            self._status = verdict(record) if record.state in (State.NO_INPUT, State.NO_PERSON) else ""
            if record.state == State.NO_INPUT:
                self._skeletons, self._people = Skeletons(_NOTHING), People(_NOTHING)

    def draw(self, frame: Frame | None = None) -> np.ndarray:
        """Return a new BGR image: on a copy of `frame`, or on a plain background without one."""
        canvas = Canvas(self._plain_background() if frame is None else frame.image_bgr.copy())
        sources = (frame, self._skeletons, self._counter)
        view = next((one.header for one in sources if one and one.header is not _NOTHING), _NOTHING)
        counter_in_view = self._counter.header.frame_id == view.frame_id
        now = view if counter_in_view else self._counter.header
        actions = [thing for header, thing in self._actions if _is_recent(header, now)]
        boxed = [thing for thing in actions if counter_in_view and np.isfinite(thing.box_px).all()]
        self._draw_recipes(canvas)
        self._draw_notices(canvas, [thing for thing in actions if thing not in boxed])
        if _is_recent(self._skeletons.header, view):
            self._draw_people(canvas)
        if counter_in_view and not self._counter.suspended:
            self._draw_counter(canvas, boxed)
        return canvas.finish()

    def _plain_background(self) -> np.ndarray:
        size_px = (self._skeletons.image_width, self._skeletons.image_height)
        width, height = size_px if all(0 < side <= _MAX_PLAIN_SIDE_PX for side in size_px) else _PLAIN_SIZE_PX
        return np.tile(np.array(SLATE[::-1], np.uint8), (1, width, 1)).repeat(height, axis=0)

    def _draw_people(self, canvas: Canvas) -> None:
        answers = {person.person_id: person for person in self._people.people}
        skeletons, names = self._skeletons.skeletons, self._skeletons.joint_names
        if self._people.header is not _NOTHING and _is_recent(self._people.header, self._skeletons.header):
            # The answers leave out pictures and pets, and add whoever only the encoder sees.
            tracked = {skeleton.id: skeleton for skeleton in skeletons}
            skeletons = tuple(
                tracked.get(key) or Skeleton(key, box_px=one.box_px) for key, one in answers.items()
            )
        people = [answers.get(skeleton.id) or _UNANSWERED for skeleton in skeletons]
        canvas.subjects_px = [skeleton.box_px for skeleton in skeletons]
        canvas.faces_px = [box_px for one in skeletons if (box_px := _face_px(one, names)) is not None]
        for skeleton, person in zip(skeletons, people, strict=True):
            color, evidence = label_color(person.label), reasons(person)
            joints_px = seen_joints(skeleton, skeleton.joints_px, len(names))
            canvas.lines(joints_px[bones(names)], color)
            canvas.dots(joints_px, WHITE)
            canvas.rings(joints_px[[joint for one in evidence for joint in joints_of(one, names)]], EVIDENCE)
            rows = [(f"#{skeleton.id} {verdict(person)}", DARK, color)]
            if not np.isfinite(joints_px).any():
                canvas.box(skeleton.box_px, color)
            if down := self._down.get(skeleton.id):
                rows.append((down.replace("_", " "), WHITE, ALARM))
            elif person.posture:
                rows.append((person.posture, WHITE, DARK))
            for one in evidence[: 2 * canvas.spare_rows // (1 + len(people))]:
                rows.append((f"{one.name} {one.share:.0%}", EVIDENCE, DARK))
            # Among several people, a line to the head says whose tag this is.
            seen_px = joints_px[np.isfinite(joints_px).all(axis=1)]
            canvas.tag(
                rows, skeleton.box_px, toward_px=seen_px[0] if len(people) > 1 and len(seen_px) else None
            )
        if _is_recent(self._objects.header, self._skeletons.header):
            for skeleton, person in zip(skeletons, people, strict=True):
                self._draw_deciding_objects(canvas, skeleton, person)

    def _draw_deciding_objects(self, canvas: Canvas, skeleton: Skeleton, person: Activity) -> None:
        """Evidence names a class; of its objects in view, the nearest to the person is the one in use."""
        for evidence in reasons(person):
            boxes_px = [thing.box_px for thing in self._objects.objects if thing.name == evidence.name]
            if evidence.kind == EvidenceKind.OBJECT and boxes_px:
                box_px = min(boxes_px, key=lambda box_px: np.abs(box_px - skeleton.box_px).sum())
                canvas.box(box_px, EVIDENCE, bold=True)
                canvas.tag([(evidence.name, DARK, EVIDENCE)], box_px, optional=True)

    def _draw_counter(self, canvas: Canvas, actions: list[CounterObject]) -> None:
        handled = {thing.id: thing for thing in actions}
        for thing in handled.values():
            canvas.box(thing.box_px, ACTION_COLORS[thing.action], bold=True)
            canvas.tag([(action_text(thing), DARK, ACTION_COLORS[thing.action])], thing.box_px)
        # Of the things that only stand there, a wall clock is of no interest.
        for_recipes = {name for score in self._recipes.scores for name in score.unused}
        for thing in self._counter.objects:
            matters = thing.name in for_recipes or thing.id in self._handled
            if matters and thing.name and thing.id not in handled and thing.action not in ACTION_COLORS:
                canvas.box(thing.box_px, GRAY)
                canvas.tag([(thing.name, WHITE, DARK)], thing.box_px, optional=True)

    def _draw_notices(self, canvas: Canvas, actions: list[CounterObject]) -> None:
        rows = [(action_text(thing), DARK, ACTION_COLORS[thing.action]) for thing in actions]
        if recipe := self._recipes.recipe:
            rows.append((f"making {recipe} {self._recipes.confidence:.0%}", DARK, label_color(recipe)))
        if self._recipes.missing:
            rows.append((f"missing: {', '.join(self._recipes.missing)}", EVIDENCE, DARK))
        if self._status:
            rows.append((self._status, GRAY, DARK))
        if rows:
            canvas.tag(rows, np.array([canvas.width, canvas.height] * 2))

    def _draw_recipes(self, canvas: Canvas) -> None:
        """Draw Eq. (8) for the best recipes, once something handled speaks for one."""
        chosen = self._recipes.recipe
        if not chosen and not self._recipes.candidates:
            return
        ranked = sorted(self._recipes.scores, key=lambda score: (score.name != chosen, -score.window))
        highest = max((score.window for score in ranked), default=0) or 1
        bars = []
        for score in ranked[: min(_MAX_RECIPES, canvas.spare_rows + 1)]:
            color = label_color(chosen) if score.name == chosen else GRAY
            bars.append((f"{score.window:.2f} {score.name}", score.window / highest, color))
        canvas.bars(bars)


def _face_px(skeleton: Skeleton, names: tuple[str, ...]) -> np.ndarray | None:
    """Return a box from the hair to the chin, or None where no joint of the head is seen."""
    joints_px = seen_joints(skeleton, skeleton.joints_px, len(names))
    seen = np.isfinite(joints_px).all(axis=1)
    head_px = joints_px[seen & np.isin([joint_name(name) for name in names], (*FACE, "head"))]
    if not len(head_px):
        return None
    reach_px = max(0.9 * np.ptp(head_px, axis=0).max(), 0.1 * np.ptp(joints_px[seen], axis=0).max())
    return np.concatenate([head_px.mean(axis=0) - reach_px, head_px.mean(axis=0) + reach_px])


def _is_recent(header: Header, now: Header) -> bool:
    return abs(now.stamp_s - header.stamp_s) <= _SHOWN_FOR_S
