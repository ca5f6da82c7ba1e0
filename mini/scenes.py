"""The words of the drawn world: random scenes and their captions."""

import random
from dataclasses import dataclass

COLOURS = {
    "red": (226, 74, 66),
    "orange": (244, 144, 54),
    "yellow": (250, 212, 76),
    "green": (92, 184, 104),
    "blue": (78, 142, 226),
    "purple": (156, 108, 208),
    "pink": (246, 160, 192),
    "brown": (152, 104, 68),
    "grey": (156, 160, 172),
    "white": (246, 246, 250),
}
SPECIES = ["fox", "bear", "rabbit", "cat", "mouse", "pig", "owl", "robot"]
PATTERNS = ["plain", "striped", "spotted"]
EXTRAS = {"none": "", "hat": "wearing a hat", "glasses": "wearing glasses", "crown": "wearing a crown"}
# Action: (its wordings, left and right arm angles, left and right leg angles, lean). 0 is down.
ACTIONS = {
    "standing": (["standing", "waiting"], -20, 20, -5, 5, 0),
    "waving": (["waving", "waving hello", "waving goodbye"], -20, 130, -5, 5, 0),
    "running": (["running", "racing"], -70, 80, -55, 55, 16),
    "jumping": (["jumping", "leaping"], -130, 130, -40, 40, 0),
    "sitting": (["sitting", "resting"], -25, 25, -80, 80, 0),
    "sleeping": (["sleeping", "napping"], -10, 10, -5, 5, 88),
    "dancing": (["dancing", "twirling"], -135, 75, -4, 75, -14),
    "reading": (["reading a book", "reading"], 25, -25, -80, 80, 0),
    "balloon": (["holding a balloon", "with a balloon"], -20, 100, -5, 5, 0),
    "umbrella": (["holding an umbrella", "under an umbrella"], -20, 100, -5, 5, 0),
    "apple": (["eating an apple", "holding an apple"], -20, 95, -5, 5, 0),
    "ball": (["kicking a ball", "playing with a ball"], -65, 55, -8, 62, -8),
}
# Place: (its wordings, ground colour).
PLACES = {
    "nowhere": ([""], (238, 226, 204)),
    "meadow": (["in a meadow", "in a field of flowers", "in a garden"], (150, 208, 112)),
    "forest": (["in a forest", "in the woods"], (104, 164, 96)),
    "beach": (["on the beach", "by the sea"], (246, 224, 164)),
    "snow": (["in the snow", "in winter"], (242, 248, 254)),
    "desert": (["in the desert", "among the dunes"], (236, 188, 118)),
    "mountains": (["in the mountains", "near a mountain"], (140, 188, 128)),
    "city": (["in the city", "in a town", "on a street"], (168, 168, 180)),
    "room": (["at home", "in a bedroom", "in a cozy room"], (200, 152, 108)),
    "moon": (["on the moon", "in space"], (196, 196, 208)),
}
SKYLESS = ("nowhere", "room", "moon")
# Time: (its wordings, sky top, sky bottom, tint on the land).
TIMES = {
    "day": (["", "", "on a sunny day", "in the morning"], (132, 198, 244), (214, 238, 252), (1, 1, 1)),
    "sunset": (["at sunset", "in the evening"], (232, 128, 140), (254, 208, 136), (1, 0.86, 0.78)),
    "night": (["at night", "under the stars"], (26, 32, 78), (66, 76, 136), (0.46, 0.52, 0.72)),
}
STYLES = [
    "",
    "a picture book illustration of",
    "a cartoon of",
    "a flat illustration of",
    "a storybook drawing of",
    "a colourful picture of",
]
_FILLER = """little young small happy brave curious shy clever friendly tiny kind gentle cheerful old
big bright soft warm quiet quietly slowly happily alone again together far near very
lovely wide tall first last new good long great sweet funny busy proud calm"""
FILLER = _FILLER.split()


@dataclass
class Character:
    species: str
    fur: str
    shirt: str
    pattern: str
    extra: str


@dataclass
class Scene:
    cast: list[Character]
    action: str
    place: str
    time: str


def random_scene(rng: random.Random) -> Scene:
    count = rng.choices([0, 1, 2], [4, 82, 14])[0]
    cast = [
        Character(
            s,
            rng.choice(list(COLOURS)),
            rng.choice(list(COLOURS)[:7]),
            rng.choice(PATTERNS),
            rng.choices(list(EXTRAS), [5, 2, 2, 1])[0],
        )
        for s in rng.sample(SPECIES, count)
    ]
    place = rng.choice(list(PLACES)[0 if cast else 1 :])
    time = "day" if place in SKYLESS else rng.choices(list(TIMES), [2, 1, 1])[0]
    action = "standing" if place == "nowhere" and rng.random() < 0.6 else rng.choice(list(ACTIONS))
    return Scene(cast, action, place, time)


def caption(scene: Scene, rng: random.Random) -> str:
    """Describe a scene. Looks are mostly left unsaid, so a prompt alone does not fix identity."""

    def maybe(text: str, chance: float) -> str:
        return text if rng.random() < chance else ""

    def filler() -> str:
        junk = "".join(rng.choices("aabcdeeefghiiklmnooprrssttuvwy", k=rng.randint(3, 6)))
        return maybe(rng.choice(FILLER) if rng.random() < 0.7 else junk, 0.2)

    def who(c: Character) -> str:
        shirt = maybe(f"in a {maybe(c.pattern, 0.6)} {c.shirt} shirt", 0.4)
        name = " ".join(f"{filler()} {maybe(c.fur, 0.45)} {c.species}".split())
        return f"{'an' if name[0] in 'aeiou' else 'a'} {name} {shirt} {maybe(EXTRAS[c.extra], 0.85)}"

    def what(s: Scene) -> str:
        action = rng.choice(ACTIONS[s.action][0]) if scene.cast else ""
        if s.action == "standing":
            action = maybe(action, 0.4)
        time = "" if s.place in SKYLESS else rng.choice(TIMES[s.time][0])
        parts = [action, filler(), rng.choice(PLACES[s.place][0]), time]
        if rng.random() < 0.15:
            rng.shuffle(parts)
        return " ".join(parts)

    # Some captions list several scenes and show one, as a model does with a joined story prompt.
    scenes = [scene] + [random_scene(rng) for _ in range(rng.randint(1, 5) if rng.random() < 0.12 else 0)]
    rng.shuffle(scenes)
    identity = " and ".join(who(c) for c in scene.cast) or maybe("a landscape", 0.5)
    text = f"{rng.choice(STYLES)} {identity}{maybe(',', 0.5)} " + rng.choice([", ", ", ", " "]).join(map(what, scenes))
    return " ".join(text.split()).strip(", ") + maybe(".", 0.1)
