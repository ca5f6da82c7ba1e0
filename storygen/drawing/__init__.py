"""Prompts in, pictures out. `settings` and `sources` import no torch; start reading at `painter`."""
