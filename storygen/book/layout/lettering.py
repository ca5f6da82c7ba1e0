"""Draws a frame's captions and bubbles, once its picture is known."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np
from PIL import Image

from storygen.book.geometry import BUBBLE_POWER, Box, Outline, Point, oval, rounded
from storygen.book.layout.elements import Design, Frame, Shape, Text
from storygen.book.layout.framing import WHOLE
from storygen.book.layout.placement import Background, Floats, Spot, place
from storygen.records import Mask

GRID = 96
_LEGIBLE = 4.5
"""The contrast ratio that WCAG asks of body text."""


def letter(
    design: Design, frame: Frame, window: Box, view: Image.Image, masks: Mapping[str, Mask], cast: tuple[str, ...]
) -> list[Shape | Text]:
    """Shapes and then texts, so that no outline covers a word. `view` is the frame's picture, GRID pixels square."""
    colours, comic = design.template.colours, design.template.panels is not None
    light = _luminance(np.asarray(view))
    figures = {name: _in_window(mask, window) for name, mask in masks.items()}
    background = _background(frame.box, light, figures, cast)
    spots = place(frame.balloons, frame.zones, background, design.manuscript.right_to_left, comic)
    shapes, texts = [], []
    for spot in spots:
        (balloon, box), ink = spot, colours.ink
        size = balloon.block.size
        if balloon.speaker is not None:
            tip = _tip(spot, [other.box for other in spots if other is not spot], background, figures)
            shapes.append(Shape(_bubble(box, tip, size), colours.bubble, colours.ink, 0.085 * size))
        elif comic:
            shapes.append(Shape(box.corners, colours.caption, colours.ink, 0.075 * size))
        elif bare := _legible_ink(_cells(light, box.share_of(frame.box)), (colours.ink, colours.paper)):
            ink = bare
        else:
            shapes.append(Shape(rounded(box, 0.7 * size), colours.caption))
        centred = True if balloon.speaker is not None else False if comic else None
        texts.append(Text.inside(balloon.block, box, ink, centred))
    return [*shapes, *texts]


def _in_window(mask: Mask, window: Box) -> Mask:
    """A mask on the frame's grid."""
    steps = (np.arange(GRID) + 0.5) / GRID
    rows, columns = (
        np.clip(np.floor((start + steps * length) * cells), -1, cells).astype(int) + 1
        for start, length, cells in zip(window[1::-1], (window.height, window.width), mask.shape, strict=True)
    )
    return np.asarray(np.pad(mask, 1)[np.ix_(rows, columns)])


def _background(box: Box, light: Floats, figures: Mapping[str, Mask], cast: tuple[str, ...]) -> Background:
    """What balloons should avoid. Characters without a usable mask are assumed to stand in a row across the middle."""
    subject, heads = np.zeros((GRID, GRID)), {}
    for name in dict.fromkeys([*figures, *cast]):
        mask = figures.get(name)
        if mask is None or not mask.any():
            middle = (cast.index(name) + 0.5) / len(cast) if name in cast else 0.5
            mask = np.zeros((GRID, GRID), bool)
            _cells(mask, Box(middle - 0.15, 0.3, middle + 0.15, 0.85))[:] = True
        rows, columns = np.nonzero(mask)
        upper = rows <= np.quantile(rows, 0.45)
        x, y = (columns[upper].mean() + 0.5) / GRID, (np.quantile(rows, 0.3) + 0.5) / GRID
        heads[name] = box.part(float(x), float(y), 1, 1)[:2]
        halo = np.lib.stride_tricks.sliding_window_view(np.pad(mask, 4), (9, 9)).mean((2, 3))
        ears = 0.8 * np.pad(mask[6:], ((0, 6), (0, 0)))
        weight = np.maximum.reduce([mask, halo, ears])
        weight[rows[upper], columns[upper]] = 2
        subject = np.maximum(subject, weight)
    return Background(box, subject, np.hypot(*np.gradient(np.sqrt(light))), heads)


def _cells(grid: np.ndarray, share: Box) -> np.ndarray:
    left, top, right, bottom = (edge * GRID for edge in share.within(WHOLE))
    return grid[int(top) : math.ceil(bottom), int(left) : math.ceil(right)]


def _luminance(rgb: np.ndarray) -> Floats:
    return np.asarray((rgb / 255) ** 2.2 @ (0.2126, 0.7152, 0.0722))


def _legible_ink(light: Floats, inks: tuple[str, ...]) -> str | None:
    """The first ink that is legible on this patch with no box behind it. None if the patch has too much detail."""
    if np.abs(np.diff(np.sqrt(light), axis=1)).max(initial=0) > 0.06 or np.ptp(np.sqrt(light)) > 0.2:
        return None
    for ink in inks:
        ratio = (light + 0.05) / (_luminance(np.array(list(bytes.fromhex(ink[1:])))) + 0.05)
        if np.maximum(ratio, 1 / ratio).min() >= _LEGIBLE:
            return ink
    return None


def _tip(spot: Spot, others: list[Box], background: Background, figures: Mapping[str, Mask]) -> Point:
    """Where a tail ends: short of its speaker's head or, for a voice from outside, at the frame's edge."""
    box, frame, size = spot.box, background.box, spot.balloon.block.size
    x, y = box.centre
    target = background.heads.get(spot.balloon.speaker or "")
    if target is None:
        exits = [(frame.left, y + size), (frame.right, y + size), (x, frame.top), (x, frame.bottom)]
        blocked = {end for end in exits for box in others if _between((x, y), end).overlaps(box)}
        target = min(exits, key=lambda end: (end in blocked, math.dist(end, (x, y)) * (1.5 if end[0] == x else 1)))
    length = max(math.dist((x, y), target), 1e-6)
    step = ((target[0] - x) / length, (target[1] - y) / length) if length > 1 else (0.0, 1.0)
    edge = 1 / _reach(box, (x + step[0], y + step[1]))
    tip = (x + step[0] * edge, y + step[1] * edge)
    longest = max(1.1 * size, min(3.2 * size, 0.7 * (length - edge)))
    for distance in np.linspace(0, longest, 17)[1:].tolist():
        ahead = (x + step[0] * (edge + distance), y + step[1] * (edge + distance))
        dot = Box.around(ahead, 1, 1)
        on_someone = any(_cells(mask, dot.share_of(frame)).any() for mask in figures.values())
        if not frame.grown(-1).overlaps(dot) or any(other.grown(1).overlaps(dot) for other in others):
            break
        if on_someone and distance > 0.9 * size:
            break
        tip = ahead
    return tip


def _between(start: Point, end: Point) -> Box:
    (left, right), (top, bottom) = (sorted(pair) for pair in zip(start, end, strict=True))
    return Box(left, top, right, bottom).grown(1)


def _reach(box: Box, point: Point) -> float:
    """How far a point is from a bubble's centre, where 1 is on its outline."""
    x, y = (2 * abs(at - centre) for at, centre in zip(point, box.centre, strict=True))
    return float(((x / box.width) ** BUBBLE_POWER + (y / box.height) ** BUBBLE_POWER) ** (1 / BUBBLE_POWER))


def _bubble(box: Box, tip: Point, size: float) -> Outline:
    """One outline for the bubble and its tail, which begins with the tip."""
    ring, (x, y) = oval(box, BUBBLE_POWER), box.centre
    reach = _reach(box, tip)
    root = (x + (tip[0] - x) / reach, y + (tip[1] - y) / reach)
    nearest = min(range(len(ring)), key=lambda index: math.dist(ring[index], root))
    return (tip, *(point for point in ring[nearest + 1 :] + ring[:nearest] if math.dist(point, root) > 0.42 * size))
