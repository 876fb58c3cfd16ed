"""A pose as links between joints, free of the body's place, size and (with depth) facing."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from har_nodes.body import LEFT_LINKS, Link, joint_name, other_side
from har_nodes.classifier.features.joints import SOURCES, sources
from har_nodes.errors import HarError

# A tracker that names no bone is sized as if each of its joints were this far from the first.
_TYPICAL_LINK_M = 0.5


def choose_links(tracker_names: Sequence[str]) -> tuple[Link, ...]:
    """Return the known links that a tracker has, and one to each of its joints that those leave out."""
    names = list(dict.fromkeys(map(joint_name, tracker_names)))
    mirrored = [Link(other_side(start), other_side(end), length) for start, end, length in LEFT_LINKS]
    known = {frozenset(link[:2]): link for link in (*mirrored, *LEFT_LINKS)}.values()
    links = [link for link in known if sources(link.start, names) and sources(link.end, names)]
    covered = {name for link in links for joint in link[:2] for name in sources(joint, names)}
    covered.update(name for joint in ("neck", "pelvis", "torso") for (name, *_) in SOURCES[joint])
    anchor = next((joint for joint in ("neck", "head", *names) if sources(joint, names)), "")
    links += [Link(anchor, name) for name in names if name not in covered and name != anchor]
    if not links:
        raise HarError(f"a pose needs at least two named joints, and these skeletons have {len(names)}")
    if not any(link.length_m for link in links):
        links = [link._replace(length_m=_TYPICAL_LINK_M) for link in links]
    return tuple(links)


class Links:
    """Turns the points of `joints` into the vectors of `links`, in an adult's meters."""

    def __init__(self, links: Sequence[Link]) -> None:
        self.links = tuple(links)
        self.joints = tuple(dict.fromkeys(joint for link in links for joint in link[:2]))
        self._ends = np.array(
            [[(j == end) - (j == start) for j in self.joints] for start, end, _ in links], float
        )
        self._touches = np.abs(self._ends).T
        lengths_m = np.array([link.length_m for link in links])
        self._bone_weights = lengths_m**2
        self._per_bone_weight = np.divide(1, lengths_m**2, out=np.zeros(len(links)), where=lengths_m > 0)
        across = (("right_shoulder", "left_shoulder"), ("right_hip", "left_hip"))
        self._across = np.array([link[:2] in across for link in links], float)

    def vectors(self, points: np.ndarray, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each link's vector and length (N, L, D + 1), whether it was seen (N, L), and the size (N,).

        The size is in units of `points` per meter, and 0 without a bone in view. It is a power mean over
        the bones, which favors the long ones and those that perspective shortens least.
        """
        linked = (seen @ self._touches == 2).astype(float)
        vectors = (self._ends @ points) * linked[..., None]
        squares = np.einsum("nld,nld->nl", vectors, vectors)
        size = (squares**2 @ self._per_bone_weight / (linked @ self._bone_weights + 1e-12)) ** 0.25
        if points.shape[2] == 3:
            self._face_the_camera(vectors)
        linked *= size[:, None] > 0
        values = np.concatenate([vectors, np.sqrt(squares)[..., None]], axis=2)
        values *= (linked / (size[:, None] + 1e-12))[..., None]
        return values, linked, size

    def _face_the_camera(self, vectors: np.ndarray) -> None:
        """Turn about the vertical until the shoulders and hips lie along x."""
        level = vectors[..., 0] + 1j * vectors[..., 2]
        level *= np.exp(-1j * np.angle(level @ self._across))[:, None]
        vectors[..., 0], vectors[..., 2] = level.real, level.imag

    def mirror(self, dimensions: int) -> tuple[np.ndarray, np.ndarray]:
        """Return, for the mirror image, where each link comes from (L,) and its signs (L, dimensions + 1)."""
        pairs = [link[:2] for link in self.links]
        origins, signs = np.arange(len(pairs)), np.ones((len(pairs), dimensions + 1))
        signs[:, 0] = -1
        for index, (start, end) in enumerate(pairs):
            twin = other_side(start), other_side(end)
            if twin in pairs:
                origins[index] = pairs.index(twin)
            elif twin[::-1] in pairs:
                origins[index] = pairs.index(twin[::-1])
                signs[index, :dimensions] *= -1
        return origins, signs
