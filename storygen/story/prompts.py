"""What the model is asked to draw."""

import re
from collections.abc import Mapping, Sequence

from storygen.records import Prompt, Subject
from storygen.story.english import tidy
from storygen.story.mentions import AND, Mention, find_mentions
from storygen.story.nouns import find_noun
from storygen.story.schema import Character, Page, Story

_ARTICLE = re.compile(r"^(?:a|an|the) ", re.IGNORECASE)


def identity_prompt(story: Story, character_name: str) -> Prompt:
    """The prompt of a character's reference picture."""
    return _prompt(story, (character_name,), "")


def frame_prompt(story: Story, page: Page) -> Prompt:
    """The prompt of a page: the style, the looks of its cast, and its scene without names."""
    return _prompt(story, page.cast, scene_words(page, story.characters))


def _prompt(story: Story, cast: Sequence[str], scene: str) -> Prompt:
    identity = tidy(story.style)
    subjects: list[Subject] = []
    for name in cast:
        identity = f"{identity.rstrip('.,;')} and " if subjects else f"{identity} ".lstrip()
        look, start, end = _look(story.characters[name])
        subjects.append(Subject(name, len(identity) + start, len(identity) + end, (start, len(look) - end)))
        identity += look
    return Prompt(identity, scene, tuple(subjects))


def _look(character: Character) -> tuple[str, int, int]:
    """A character's tidy look, and the span of its noun."""
    look = tidy(character.look)
    return look, *(find_noun(look, character.noun) or (0, len(look)))


def scene_words(page: Page, characters: Mapping[str, Character]) -> str:
    """A page's scene with each name dropped or replaced by words that the model knows."""
    scene = tidy(page.scene)
    mentions = find_mentions(scene, characters, page.cast)
    subject = _subject(scene, mentions)
    parts, done = [], 0
    # The looks come just before the scene, so they already are its subject when the whole cast leads it.
    if subject and {mention.name for mention in subject} == set(page.cast):
        parts, done, mentions = (
            [f"{m.modifiers}," for m in subject if m.modifiers],
            subject[-1].end,
            mentions[len(subject) :],
        )
    for mention in mentions:
        if mention.name in page.cast:
            description = _describe(mention.name, {name: characters[name] for name in page.cast})
            words = f"the {mention.modifiers} {description}" + ("'s" if mention.possessive else "")
        else:
            words = "the"  # Only a belonging gets here: the hat of someone who is not in the picture.
        space = " " if scene[mention.end : mention.end + 1].isalnum() else ""
        parts += [scene[done : mention.start], " " if scene[: mention.start][-1:].isalnum() else "", words, space]
        done = mention.end
    words = tidy("".join(parts) + scene[done:])
    return words.lstrip(",:; ") if done else words


def _subject(scene: str, mentions: list[Mention]) -> list[Mention]:
    """The names that open the scene, as in "Pip and Mo dancing"."""
    subject: list[Mention] = []
    for mention in mentions:
        if not (AND.fullmatch(scene, subject[-1].end, mention.start) if subject else mention.start == 0):
            break
        if mention.possessive or scene[mention.end : mention.end + 1] == "-":
            return []
        subject.append(mention)
    return subject


def _describe(name: str, cast: Mapping[str, Character]) -> str:
    """The fewest words of a look that tell a character from the rest of the cast."""
    looks = {member: _look(character) for member, character in cast.items()}
    options = {
        member: [look[start:end], _ARTICLE.sub("", look[:end]), _ARTICLE.sub("", look).rstrip(".")]
        for member, (look, start, end) in looks.items()
    }
    others = [f" {options[member][-1].lower()} " for member in cast if member != name]
    heads = {options[member][0].lower().split()[-1] for member in cast if member != name}
    noun = options[name][0]
    if noun.lower().split()[-1] not in heads:
        return noun
    distinct = (words for words in options[name] if not any(f" {words.lower()} " in other for other in others))
    return next(distinct, f"{('first', 'second', 'third')[list(cast).index(name)]} {noun}")
