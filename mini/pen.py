"""Outlined shapes on a canvas."""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike

Point = tuple[float, float]
Colour = tuple[float, float, float]

INK = (52, 42, 58)
CIRCLE = np.array([(math.cos(a), math.sin(a)) for a in np.linspace(0, 2 * math.pi, 36, endpoint=False)])


class Pen:
    """Draws outlined shapes through a transform, and their silhouette into an optional mask."""

    def __init__(
        self,
        canvas: np.ndarray,
        origin: Point = (0, 0),
        scale: float = 1.0,
        lean: float = 0.0,
        flip: int = 1,
        tint: Colour = (1, 1, 1),
        mask: np.ndarray | None = None,
    ) -> None:
        c, s = math.cos(math.radians(lean)), math.sin(math.radians(lean))
        self.matrix = np.array([[c * flip, s], [-s * flip, c]]) * scale * len(canvas)
        self.origin = np.array(origin) * len(canvas)
        self.canvas, self.tint, self.mask = canvas, tint, mask

    def _pixels(self, points: ArrayLike) -> np.ndarray:
        return (np.asarray(points) @ self.matrix + self.origin).astype(np.int32)

    def _colour(self, colour: Colour) -> list[float]:
        return [c * t for c, t in zip(colour, self.tint, strict=True)]

    def shape(self, points: ArrayLike, colour: Colour, outline: bool = True) -> None:
        pixels = self._pixels(points)
        cv2.fillPoly(self.canvas, [pixels], self._colour(colour))
        if outline:
            cv2.polylines(self.canvas, [pixels], True, INK, 5)
        if self.mask is not None:
            cv2.fillPoly(self.mask, [pixels // 4], 255)

    def oval(self, x: float, y: float, rx: float, ry: float, colour: Colour, outline: bool = True) -> None:
        self.shape(CIRCLE * (rx, ry) + (x, y), colour, outline)

    def box(self, x0: float, y0: float, x1: float, y1: float, colour: Colour, outline: bool = True) -> None:
        self.shape([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], colour, outline)

    def line(self, points: ArrayLike, colour: Colour = INK, width: int = 5) -> None:
        cv2.polylines(self.canvas, [self._pixels(points)], False, self._colour(colour), width)

    def limb(self, x: float, y: float, angle: float, length: float, radius: float, colour: Colour) -> Point:
        dx, dy = math.sin(math.radians(angle)), math.cos(math.radians(angle))
        tip = (CIRCLE @ (dx, dy) > 0)[:, None] * np.array([dx, dy]) * length
        self.shape(CIRCLE * radius + tip + (x, y), colour)
        return x + dx * length, y + dy * length
