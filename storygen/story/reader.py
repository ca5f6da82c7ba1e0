"""From a file's bytes to its stories."""

from storygen.story.consistory import is_consistory, read_consistory
from storygen.story.resolve import resolve
from storygen.story.schema import Story
from storygen.story.source import Source
from storygen.yaml_input import load


def read_stories(data: bytes, origin: str, name: str) -> list[Story]:
    """The one story in a file, or the many in a ConsiStory+ file.

    `origin` is the path or URL that messages show, and `name` the file's stem. Raises StoryError with every problem.
    """
    source = Source(origin)
    document = load(data, source)
    if not isinstance(document, dict):
        found = "is empty" if document is None else "is not a story"
        raise source.fatal(
            source.position(()), f"the file {found}; it needs title: and pages:, as `storygen init` writes"
        )
    if is_consistory(document):
        return read_consistory(document, name, source)
    return [resolve(document, name, source)]
