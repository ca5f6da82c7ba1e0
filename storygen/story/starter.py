"""The story that `storygen init` writes."""

STARTER = """\
# Check this story with `storygen check FILE`, and make its book with `storygen render FILE`.
title: Bo and the Balloon
style: a picture book illustration of

# mini is a tiny bundled model that runs on any computer but knows only a few animals, actions and places.
# Delete the next line to draw with SDXL, which draws whatever you describe but needs a GPU and a 7 GB download.
model: mini

seed: 1  # Another number gives other pictures.

characters:
  bo:
    look: a brown bear in a striped green shirt

# scene is drawn and never printed. text is printed and never drawn.
# Put text in quotes if it has a colon or a #, or starts with punctuation.
pages:
  - scene: holding a balloon in a meadow on a sunny day
    text: Bo had a balloon, and the balloon had ideas.
  - scene: running in a forest
    text: It tugged. It twirled. It slipped right through his paw!
  - scene: waving on the beach at sunset
    text: '"Send me a postcard!" called Bo, as it sailed out over the sea.'
  - scene: sleeping at home
    text: And that night, in his dreams, it did.
"""
