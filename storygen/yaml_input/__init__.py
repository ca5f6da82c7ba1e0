"""Reads the YAML that people write by hand, stories and templates alike, and explains its mistakes by line and column.

To read a new kind of file, subclass `YamlFile` with its `Rules`, and pass an instance to `load`.
"""

from storygen.yaml_input.document import load
from storygen.yaml_input.problems import KEY, YamlFile, closest, shown
from storygen.yaml_input.rules import KeyPath, Rules
from storygen.yaml_input.syntax import in_quotes

__all__ = ["KEY", "KeyPath", "Rules", "YamlFile", "closest", "in_quotes", "load", "shown"]
