"""The drawn world that the mini model learns: scenes, their pictures and their captions."""

import random

import cv2
import numpy as np

from mini.pen import CIRCLE, INK, Pen
from mini.scenes import (
    ACTIONS,
    COLOURS,
    EXTRAS,
    FILLER,
    PATTERNS,
    PLACES,
    SKYLESS,
    SPECIES,
    STYLES,
    TIMES,
    Character,
    Scene,
    caption,
    random_scene,
)

__all__ = [
    "ACTIONS",
    "COLOURS",
    "EXTRAS",
    "FILLER",
    "PATTERNS",
    "PLACES",
    "SIZE",
    "SKYLESS",
    "SPECIES",
    "STYLES",
    "TIMES",
    "Character",
    "Scene",
    "caption",
    "draw",
    "random_scene",
]

SIZE = 384
CREAM = (253, 243, 224)


def _draw_head(pen: Pen, c: Character, asleep: bool) -> None:
    fur, pink = COLOURS[c.fur], (250, 186, 190)
    for side in (-1, 1):
        if c.species in ("fox", "cat", "pig", "owl"):
            top = {"fox": -0.68, "cat": -0.6, "pig": -0.56, "owl": -0.55}[c.species]
            pen.shape([(side * 0.27, -0.3), (side * 0.25, top), (side * 0.05, -0.43)], fur)
        elif c.species == "robot":
            pen.box(side * 0.26, -0.3, side * 0.34, -0.15, COLOURS["grey"])
        else:
            x, y, rx, ry = {
                "bear": (0.21, -0.43, 0.085, 0.085),
                "mouse": (0.27, -0.45, 0.15, 0.15),
                "rabbit": (0.13, -0.58, 0.075, 0.2),
            }[c.species]
            pen.oval(side * x, y, rx, ry, fur)
            pen.oval(side * x, y, rx * 0.5, ry * 0.6, pink, False)
    if c.species == "robot":
        pen.line([(0, -0.44), (0, -0.56)])
        pen.oval(0, -0.58, 0.04, 0.04, COLOURS["red"])
        pen.box(-0.27, -0.45, 0.27, -0.01, fur)
        pen.box(-0.11, -0.13, 0.11, -0.07, CREAM)
    else:
        pen.oval(0, -0.23, 0.3, 0.245, fur)
    if c.species == "owl":
        for side in (-1, 1):
            pen.oval(side * 0.12, -0.25, 0.115, 0.115, CREAM, False)
        pen.shape([(-0.045, -0.17), (0.045, -0.17), (0, -0.07)], COLOURS["yellow"])
    elif c.species == "pig":
        pen.oval(0, -0.13, 0.09, 0.06, pink)
    elif c.species != "robot":
        pen.oval(0, -0.115, 0.2 if c.species == "fox" else 0.115, 0.085, CREAM, False)
        pen.oval(0, -0.155, 0.036, 0.026, INK, False)
        pen.line([(-0.05, -0.095), (-0.025, -0.075), (0.025, -0.075), (0.05, -0.095)])
    for side in (-1, 1):
        if c.species == "cat":
            pen.line([(side * 0.36, -0.18), (side * 0.2, -0.14), (side * 0.36, -0.09)])
        if c.extra == "glasses":
            pen.oval(side * 0.115, -0.26, 0.09, 0.08, (222, 242, 252))
        if asleep:
            pen.line([(side * 0.075, -0.26), (side * 0.115, -0.235), (side * 0.155, -0.26)])
        else:
            pen.oval(side * 0.115, -0.26, 0.034, 0.044, INK, False)
    if c.extra == "hat":
        pen.box(-0.12, -0.62, 0.12, -0.45, COLOURS[c.shirt])
        pen.oval(0, -0.45, 0.21, 0.04, COLOURS[c.shirt])
    elif c.extra == "crown":
        pen.shape(
            [(-0.13, -0.43), (-0.16, -0.62), (-0.07, -0.54), (0, -0.65), (0.07, -0.54), (0.16, -0.62), (0.13, -0.43)],
            (255, 200, 40),
        )


def _draw_character(
    canvas: np.ndarray,
    mask: np.ndarray,
    c: Character,
    action: str,
    x: float,
    scale: float,
    flip: int,
    rng: random.Random,
) -> None:
    *limbs, lean = ACTIONS[action][1:]
    arm_l, arm_r, leg_l, leg_r = (a + rng.uniform(-10, 10) for a in limbs)
    floor = rng.uniform(0.86, 0.94)
    height = {"jumping": 0.62, "sitting": 0.38, "reading": 0.38, "sleeping": 0.27}.get(action, 0.52)
    pen = Pen(canvas, (x, floor - height * scale), scale, lean + rng.uniform(-5, 5), flip, mask=mask)
    fur, shirt = COLOURS[c.fur], COLOURS[c.shirt]
    if c.species == "fox":
        pen.oval(*pen.limb(-0.16, 0.26, -110, 0.2, 0.085, fur), 0.07, 0.07, CREAM, False)
    elif c.species in ("cat", "mouse"):
        pen.limb(-0.15, 0.28, -112, 0.26, 0.035, fur)
    pen.limb(-0.09, 0.29, leg_l, 0.17, 0.065, fur)
    pen.limb(0.09, 0.29, leg_r, 0.17, 0.065, fur)
    pen.shape([(-0.15, -0.03), (0.15, -0.03), (0.21, 0.32), (-0.21, 0.32)], shirt)
    if c.pattern == "striped":
        for y, half in ((0.09, 0.16), (0.21, 0.18)):
            pen.box(-half, y, half, y + 0.05, CREAM, False)
    elif c.pattern == "spotted":
        for spot in ((0, 0.11), (-0.09, 0.23), (0.09, 0.23)):
            pen.oval(*spot, 0.04, 0.04, CREAM, False)
    pen.limb(-0.18, 0.07, arm_l, 0.2, 0.052, fur)
    hx, hy = pen.limb(0.18, 0.07, arm_r, 0.2, 0.052, fur)
    _draw_head(pen, c, action == "sleeping")
    pen.mask, toy = None, COLOURS[rng.choice(["red", "yellow", "blue", "purple"])]
    if action == "balloon":
        pen.line([(hx, hy), (hx + 0.12, -0.45)])
        pen.oval(hx + 0.13, -0.56, 0.13, 0.16, toy)
    elif action == "umbrella":
        pen.line([(hx, hy), (hx - 0.03, -0.68)], width=7)
        pen.shape(CIRCLE[18:] * (0.4, 0.22) + (hx - 0.03, -0.66), toy)
    elif action == "apple":
        pen.oval(hx + 0.04, hy - 0.1, 0.085, 0.08, (222, 40, 44))
        pen.oval(hx + 0.07, hy - 0.2, 0.04, 0.022, COLOURS["green"], False)
    elif action == "ball":
        pen.oval(0.48, 0.42, 0.115, 0.115, toy)
    elif action == "reading":
        for side in (-1, 1):
            pen.shape([(0, 0.2), (side * 0.19, 0.15), (side * 0.19, 0.33), (0, 0.38)], CREAM)


def _draw_place(canvas: np.ndarray, scene: Scene, rng: random.Random) -> None:
    u, place = rng.uniform, scene.place
    _, top, bottom, tint = TIMES[scene.time]
    top, bottom = {"nowhere": (CREAM, CREAM), "room": ((244, 222, 190),) * 2, "moon": ((14, 14, 40), (40, 34, 84))}.get(
        place, (top, bottom)
    )
    column = np.linspace(top, bottom, 64).astype(np.uint8)[:, None]
    canvas[:] = cv2.resize(column, canvas.shape[:2])
    sky, land, horizon = Pen(canvas), Pen(canvas, tint=tint), u(0.62, 0.72)

    def spread(count: int) -> list[float]:
        return [(i + u(0.15, 0.85)) / count for i in range(count)]

    if scene.time == "night" or place == "moon":
        for x in spread(9):
            sky.oval(x, u(0.03, 0.42), 0.007, 0.007, (255, 246, 196), False)
        sky.oval(u(0.1, 0.9), u(0.1, 0.2), 0.06, 0.06, (96, 168, 232) if place == "moon" else CREAM, False)
    elif place not in SKYLESS:
        sky.oval(u(0.1, 0.9), u(0.1, 0.2) if scene.time == "day" else u(0.4, 0.5), 0.07, 0.07, (255, 228, 110), False)
        for x in spread(2):
            y = u(0.08, 0.3)
            land.oval(x, y, 0.1, 0.028, (255, 255, 255), False)
            land.oval(x, y - 0.025, 0.05, 0.035, (255, 255, 255), False)
    if place == "mountains":
        for x in spread(3):
            y = u(0.22, 0.42)
            land.shape([(x - 0.42, y + 0.56), (x, y), (x + 0.42, y + 0.56)], (132, 140, 176), False)
            land.shape([(x - 0.075, y + 0.1), (x, y), (x + 0.075, y + 0.1)], (255, 255, 255), False)
    elif place == "city":
        for x in spread(4):
            y = u(0.22, 0.48)
            land.box(x - 0.1, y, x + 0.1, 0.8, rng.choice([(206, 140, 128), (140, 160, 198), (226, 200, 150)]), False)
            for row in np.arange(y + 0.04, horizon - 0.04, 0.1):
                for dx in (-0.065, 0.02):
                    sky.box(x + dx, row, x + dx + 0.045, row + 0.05, (255, 244, 190), False)
    elif place == "beach":
        land.box(0, horizon - 0.14, 1, 0.9, (64, 168, 212), False)
    elif place == "room":
        x = u(0.03, 0.7)
        land.box(x, 0.14, x + 0.27, 0.44, (176, 220, 248))
        land.line([(x + 0.135, 0.14), (x + 0.135, 0.44)])
        land.line([(x, 0.29), (x + 0.27, 0.29)])
    xs, phase = np.linspace(0, 1, 24), u(0, 6.3)
    wave = 0 if place in ("nowhere", "room", "city") else 0.025
    land.shape(
        [*zip(xs, horizon + wave * np.sin(xs * 6 + phase), strict=True), (1, 1), (0, 1)], PLACES[place][1], False
    )
    if place in ("forest", "snow"):
        for x in spread(4 if place == "forest" else 2):
            y, h = horizon + u(0.03, 0.07), u(0.32, 0.48)
            land.box(x - 0.018, y - 0.2, x + 0.018, y, (122, 84, 60), False)
            if place == "forest":
                land.oval(x, y - h * 0.72, 0.12, h * 0.4, rng.choice([(58, 132, 84), (84, 158, 84)]), False)
            else:
                land.shape([(x - 0.1, y - 0.05), (x, y - h), (x + 0.1, y - 0.05)], (62, 124, 112), False)
    elif place == "meadow":
        for x in spread(6):
            y = u(horizon + 0.06, 0.97)
            land.oval(x, y, 0.022, 0.022, rng.choice([(255, 255, 255), (250, 150, 180)]), False)
            land.oval(x, y, 0.009, 0.009, (255, 206, 60), False)
    elif place == "desert":
        for x in spread(2):
            y = horizon + u(0.03, 0.08)
            land.line([(x, y), (x, y - 0.2)], (84, 152, 96), 30)
            land.line(
                [(x - 0.055, y - 0.15), (x - 0.055, y - 0.09), (x + 0.055, y - 0.09), (x + 0.055, y - 0.16)],
                (84, 152, 96),
                20,
            )
    elif place == "moon":
        for x in spread(3):
            land.oval(x, u(horizon + 0.08, 0.96), 0.07, 0.022, (156, 156, 174), False)
    elif place == "room":
        land.oval(0.5, 0.88, 0.38, 0.08, (176, 96, 100), False)


def draw(scene: Scene, rng: random.Random) -> tuple[np.ndarray, np.ndarray]:
    """Return the RGB picture and a 48 x 48 coverage mask for each of the two cast slots."""
    canvas = np.empty((2 * SIZE, 2 * SIZE, 3), np.uint8)
    masks = np.zeros((2, SIZE // 2, SIZE // 2), np.uint8)
    _draw_place(canvas, scene, rng)
    if len(scene.cast) == 2:
        spots = [(x + rng.uniform(-0.03, 0.03), rng.uniform(0.39, 0.45)) for x in rng.sample([0.26, 0.74], 2)]
    else:
        spots = [(rng.uniform(0.34, 0.66), rng.uniform(0.52, 0.62))]
    flip = rng.choice([-1, 1])
    for character, mask, (x, scale) in zip(scene.cast, masks, spots, strict=False):
        _draw_character(canvas, mask, character, scene.action, x, scale, flip, rng)
    small = np.stack([cv2.resize(m, (48, 48), interpolation=cv2.INTER_AREA) for m in masks])
    return cv2.resize(canvas, (SIZE, SIZE), interpolation=cv2.INTER_AREA), small
