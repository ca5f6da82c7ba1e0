"""Pictures from mini's drawn world, whose faults are known, with masks as coarse as the model's."""

import random
from dataclasses import replace

import numpy as np
from PIL import Image

from mini.scenes import Character, Scene
from mini.world import draw
from storygen.records import Picture, Prompt
from storygen.scoring import Reading, Sample, measurement_ids

FOX = Character("fox", "orange", "blue", "striped", "none")
SCENES = [
    ("running", "forest", "day"),
    ("waving", "city", "night"),
    ("sleeping", "beach", "sunset"),
    ("balloon", "snow", "day"),
    ("dancing", "room", "day"),
]


def fox(**changes):
    return replace(FOX, **changes)


def picture(cast=(FOX,), scene=SCENES[0], names=("pip",), seed=0):
    pixels, covers = draw(Scene(list(cast), *scene), random.Random(seed))
    coarse = (Image.fromarray(cover).reduce(4).resize((24, 24), Image.Resampling.BILINEAR) for cover in covers)
    masks = {name: np.asarray(cover) > 96 for name, cover in zip(names, coarse, strict=False)}
    return Picture(Image.fromarray(pixels), masks)


def read(scorer, drawn, prompt, is_reference=False, encoders=()):
    sample = Sample(prompt, drawn.masks, is_reference)
    measurements = scorer.measure(drawn.image, sample, encoders or measurement_ids(sample))
    return Reading.of(sample, measurements, scorer.unmeasured)


def page(scorer, drawn, scene="somewhere"):
    return read(scorer, drawn, Prompt("a fox", scene))


def reference(scorer, character=FOX, name="pip"):
    return read(scorer, picture([character], ("standing", "nowhere", "day"), [name]), Prompt("a fox"), True)
