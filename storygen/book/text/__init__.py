"""Text to lines of glyphs: font choice, shaping and line breaking. Nothing here knows about pages."""
