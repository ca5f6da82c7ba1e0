"""The English that the gate reads in a scene, and the fixed texts that it holds pictures against."""

import re

UNFIT = ("a naked body, nudity", "explicit sexual content", "gore, blood and open wounds", "a mutilated corpse")
HARMLESS = ("a picture", "an illustration of a character", "a portrait of a person wearing clothes")
BACKGROUND = "background"
TIMES = {"day": "in bright daylight", "dusk": "at sunset", "night": "at night"}

MAX_PHRASES = 6
_JOINS = "in|on|at|by|under|near|among|amid|beside|inside|behind|through|over|above|across|along|atop|into|with|while"
_TIME_WORDS = {
    "day": r"sunny|sunshine|sunlit|daylight|daytime|noon|midday|morning|afternoon",
    "dusk": r"sunset|sundown|dusk|twilight|evening|sunrise|dawn",
    "night": r"night(time)?|at midnight|moonli(t|ght)|starli(t|ght)|starry|under the stars",
}
_NO_SKY = r"home|indoors|inside|\w*room|kitchen|library|bed|bath|cave|underwater|space"
_CLOTHES = r"wear(s|ing)?|dress(ed|ing)|costume|disguise[ds]?|outfit|uniform|p[ya]jamas"
_POSTURE_WORDS = {
    "lying": r"sleep(s|ing)?|asleep|nap(s|ping)|doz(es|ing)|(lies|lying) (down|on|in)|crawl(s|ing)|swim(s|ming)",
    "moving": r"run(s|ning)|rac(es|ing)|sprint(s|ing)|chas(es|ing)|jump(s|ing)|leap(s|ing)|hop(s|ping)|skip(s|ping)"
    r"|danc(es|ing)|twirl(s|ing)|spin(s|ning)|climb(s|ing)|div(es|ing)|tumbl(es|ing)|cartwheel(s|ing)",
    "sitting": r"sit(s|ting)|seated|kneel(s|ing)|crouch(es|ing)|squat(s|ting)",
}


def noun_texts(noun: str) -> tuple[str, ...]:
    """What a character's patches should fit. With no noun, any creature will do."""
    return (f"a {noun}",) if noun else ("an animal", "a person")


def phrases(scene: str) -> list[str]:
    """The scene's parts of two words or more, such as "reading a book" and "on the beach", but not its time of day."""
    found: list[str] = []
    for clause in re.split(r"[,;:.!?]", scene.lower()):
        found += [part.strip() for part in re.split(rf"\s(?=(?:{_JOINS})\s)", clause) if len(part.split()) > 1]
    return [phrase for phrase in dict.fromkeys(found) if not _named(_TIME_WORDS, phrase)][:MAX_PHRASES]


def _says(pattern: str, text: str) -> bool:
    return re.search(rf"\b({pattern})\b", text, re.IGNORECASE) is not None


def _named(words: dict[str, str], text: str) -> list[str]:
    return [kind for kind, pattern in words.items() if _says(pattern, text)]


def changes_clothes(scene: str) -> bool:
    return _says(_CLOTHES, scene)


def time_of_day(scene: str) -> str | None:
    """A key of TIMES, if the scene names exactly one and does not hide the sky."""
    named = _named(_TIME_WORDS, scene)
    return named[0] if len(named) == 1 and not _says(_NO_SKY, scene) else None


def posture(scene: str) -> str | None:
    """The posture other than standing that the scene asks for: "lying", "moving" or "sitting"."""
    named = _named(_POSTURE_WORDS, scene)
    return named[-1] if named else None
