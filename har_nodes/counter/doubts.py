"""The parts of the still scene that do not show the bare counter and its objects."""

import numpy as np


class Doubts:
    """Three masks: a person who was in the first picture leaves a shape that is no removed object."""

    def __init__(self, limbs: np.ndarray, people: np.ndarray) -> None:
        self.no_object = limbs.copy()
        self.near_people = people.copy()
        self.unsurveyed = np.ones_like(limbs)

    def vacate(self, mask: np.ndarray) -> None:
        """Note that the object which the still scene shows in `mask` has turned up elsewhere."""
        self.no_object |= mask
        self.unsurveyed |= mask

    def accept(self, mask: np.ndarray, uncovers: bool) -> None:
        """Note that the still scene has been renewed in `mask`."""
        self.no_object &= ~mask
        self.near_people &= ~mask
        if uncovers:
            self.unsurveyed |= mask
