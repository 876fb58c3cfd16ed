"""Lines, boxes and tags on an image, sized to it so that they read alike from 250 pixels to 1080p."""

import unicodedata
from collections.abc import Sequence

import cv2
import numpy as np

from har_nodes.views.style import DARK, SLATE, Rgb

_FONT = cv2.FONT_HERSHEY_SIMPLEX
_MAX_LETTERS = 40

Rectangle = tuple[int, int, int, int]
Row = tuple[str, Rgb, Rgb]
"""Text, ink and paper."""


class Canvas:
    """Draws in place, with all text on top. A shape with a coordinate that is not finite is left out.

    Tags keep off the boxes in `faces_px` above all, and then off those in `subjects_px`. `spare_rows` is how
    many rows of detail the image has room for.
    """

    def __init__(self, image_bgr: np.ndarray) -> None:
        self._image_bgr = image_bgr
        self.height, self.width = image_bgr.shape[:2]
        side_px = (self.width * self.height) ** 0.5
        self._stroke_px = max(1, round(side_px / 320))
        self._font_scale = 0.24 + side_px / 1700
        self._font_weight = max(1, round(self._font_scale * 1.8))
        (_, self._ascent_px), descent_px = cv2.getTextSize("Ag", _FONT, self._font_scale, self._font_weight)
        self._pad_px = max(2, self._ascent_px // 4)
        self._row_px = self._ascent_px + descent_px + self._pad_px + 1
        self.spare_rows = max(1, self.height // self._row_px // 6)
        self.subjects_px: Sequence[np.ndarray] = ()
        self.faces_px: Sequence[np.ndarray] = ()
        self._taken: list[Rectangle] = []
        self._texts: list[tuple[Row, int, int]] = []

    def lines(self, pairs_px: np.ndarray, color: Rgb, thin: bool = False) -> None:
        """Draw (N, 2, 2) segments; all but thin ones over a dark rim, which shows on any background."""
        segments = list(self._pixels(pairs_px[np.isfinite(pairs_px).all(axis=(1, 2))]))
        stroke_px = max(1, self._stroke_px // 2) if thin else self._stroke_px
        for shade, width_px in ((DARK, stroke_px + 2), (color, stroke_px))[thin:]:
            cv2.polylines(self._image_bgr, segments, False, shade[::-1], width_px, cv2.LINE_AA)

    def dots(self, points_px: np.ndarray, color: Rgb) -> None:
        self._circles(points_px, color, self._stroke_px, cv2.FILLED)

    def rings(self, points_px: np.ndarray, color: Rgb) -> None:
        self._circles(points_px, color, 2 * self._stroke_px + 2, max(1, self._stroke_px - 1))

    def box(self, box_px: np.ndarray, color: Rgb, bold: bool = False) -> None:
        if np.isfinite(box_px).all():
            left, top, right, bottom = self._pixels(box_px).tolist()
            width_px = self._stroke_px if bold else max(1, self._stroke_px // 2)
            for shade, inset in ((DARK, width_px), (color, 0)):
                corners = (left + inset, top + inset), (right - inset, bottom - inset)
                cv2.rectangle(self._image_bgr, *corners, shade[::-1], width_px)

    def tag(
        self,
        rows: Sequence[Row],
        box_px: np.ndarray,
        optional: bool = False,
        toward_px: np.ndarray | None = None,
    ) -> None:
        """Write `rows` by a box, with a line to `toward_px`. An optional tag never hides another."""
        if optional and not np.isfinite(box_px).all():
            return
        width, height = max(self._text_width(row[0]) for row in rows), self._row_px * len(rows)
        hidden, (left, top, right, bottom) = self._place(width, height, box_px)
        if optional and hidden:
            return
        self._taken.append((left, top, right, bottom))
        self._texts += [(row, left, top + line * self._row_px) for line, row in enumerate(rows)]
        if toward_px is not None:
            start_px = (left + self._text_width(rows[0][0]) / 2, top + self._row_px / 2)
            self.lines(np.array([[start_px, toward_px]]), rows[0][2], thin=True)

    def bars(self, bars: Sequence[tuple[str, float, Rgb]]) -> None:
        """Draw named bars, each from 0 to 1, in the lower left corner."""
        name_px = max((self._text_width(name) for name, _, _ in bars), default=0)
        bar_px, top = 3 * self._row_px, self.height - len(bars) * self._row_px
        self._taken.append((0, top, name_px + bar_px, self.height))
        self._image_bgr[max(0, top) :, : name_px + bar_px] = DARK[::-1]
        for line, (name, value, color) in enumerate(bars):
            y = top + line * self._row_px
            self._texts.append(((name, color, DARK), 0, y))
            rows = slice(y + self._pad_px, y + self._row_px - self._pad_px)
            for share, shade in ((1.0, SLATE), (float(np.clip(np.nan_to_num(value), 0, 1)), color)):
                right = name_px + round(share * (bar_px - self._pad_px))
                self._image_bgr[rows, name_px:right] = shade[::-1]

    def finish(self) -> np.ndarray:
        for (text, ink, paper), x, y in self._texts:
            corner = (x + self._text_width(text) - 1, y + self._row_px - 1)
            cv2.rectangle(self._image_bgr, (x, y), corner, paper[::-1], cv2.FILLED)
            origin = (x + self._pad_px, y + self._pad_px + self._ascent_px)
            scale, weight = self._font_scale, self._font_weight
            cv2.putText(self._image_bgr, _ascii(text), origin, _FONT, scale, ink[::-1], weight, cv2.LINE_AA)
        return self._image_bgr

    def _place(self, width: int, height: int, box_px: np.ndarray) -> tuple[int, Rectangle]:
        """Return the place by a box that hides the least of other tags, then of faces, then of subjects."""
        subjects = self._pixels(np.nan_to_num(np.array([box_px, *self.subjects_px]))).tolist()
        faces = self._pixels(np.array(self.faces_px)).tolist()
        left, top, right, bottom = subjects[0]
        corners = [(left, top - height), (right, top), (left - width, top), (left, bottom), (right, bottom)]
        corners += [(left, top + self._row_px * step) for step in range(8)]
        places: list[tuple[list[int], int, Rectangle]] = []
        for x, y in corners:
            x, y = max(0, min(x, self.width - width)), max(0, min(y, self.height - height))
            place = (x, y, x + width, y + height)
            cost = [
                sum(_overlap(place, other) for other in others) for others in (self._taken, faces, subjects)
            ]
            places.append((cost, len(places), place))
            if not any(cost):
                break
        cost, _, place = min(places)
        return cost[0], place

    def _circles(self, points_px: np.ndarray, color: Rgb, radius_px: int, width_px: int) -> None:
        for x, y in self._pixels(points_px[np.isfinite(points_px).all(axis=1)]).tolist():
            cv2.circle(self._image_bgr, (x, y), radius_px, color[::-1], width_px, cv2.LINE_AA)

    def _text_width(self, text: str) -> int:
        (width_px, _), _ = cv2.getTextSize(_ascii(text), _FONT, self._font_scale, self._font_weight)
        return width_px + 2 * self._pad_px

    def _pixels(self, values_px: np.ndarray) -> np.ndarray:
        reach_px = 4 * max(self.width, self.height)
        return np.clip(np.rint(values_px), -reach_px, reach_px).astype(np.int32)


def _overlap(one: Sequence[int], other: Sequence[int]) -> int:
    width = min(one[2], other[2]) - max(one[0], other[0])
    height = min(one[3], other[3]) - max(one[1], other[1])
    return max(0, width) * max(0, height)


def _ascii(text: str) -> str:
    """OpenCV's font has ASCII only: accents are dropped, and other letters become question marks."""
    letters = (letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    plain = "".join(letter if " " <= letter <= "~" else "?" for letter in letters)
    return plain if len(plain) <= _MAX_LETTERS else plain[: _MAX_LETTERS - 3] + "..."
