"""Finished pages to files. `write` is the entry point, and imports the other modules only when it is called."""
