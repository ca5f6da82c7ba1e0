"""Random stories in mini's world."""

import random
from dataclasses import dataclass

from mini import scenes as world

STYLE = "a picture book illustration of"


@dataclass(frozen=True)
class Scene:
    text: str
    action: str
    place: str
    time: str


def random_story(rng: random.Random, pages: int, cast: int = 1) -> tuple[list[str], list[Scene]]:
    """Species, whose looks are left unsaid, and scenes. Every scene under a sky names its time of day."""
    scenes = []
    for _ in range(pages):
        action, place = rng.choice(list(world.ACTIONS)), rng.choice(list(world.PLACES)[1:])
        time = "day" if place in world.SKYLESS else rng.choice(list(world.TIMES))
        when = "" if place in world.SKYLESS else next(filter(None, world.TIMES[time][0]))
        scenes.append(
            Scene(f"{world.ACTIONS[action][0][0]} {world.PLACES[place][0][0]} {when}".strip(), action, place, time)
        )
    return rng.sample(world.SPECIES, cast), scenes


def look(species: str) -> str:
    return f"an {species}" if species[0] in "aeiou" else f"a {species}"
