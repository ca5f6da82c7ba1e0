# yaml-language-server: $schema=story.schema.json
title: Pip and the Moon
style: a picture book illustration of
model: mini
seed: 7
cover: 5
dedication: For everyone who is not tired yet.
blurb: The moon has never once said goodnight to Pip. So Pip sets off to find out why.

characters:
  pip:
    # Fur and shirt are left unsaid. Without CoDi, every page would have a different fox.
    look: a little fox
    seed: 3636083117  # Picked from `storygen references`.

pages:
  - scene: waving in a meadow at night
    text: >-
      Every night, Pip said goodnight to the moon.
      And every night, the moon said nothing at all.
  - scene: reading a book at home
    text: >-
      Pip looked it up. The moon, said the book, is very far away.
      “Poor moon,” said Pip. “It can’t hear me. I shall have to go closer.”
  - scene: running in a forest on a sunny day
    text: >-
      So off went Pip, through the tall, tall trees.
      Pit-pat, pit-pat. But the forest was not close enough.
  - scene: jumping in the mountains at sunset
    text: >-
      Up went Pip, to the top of the tallest hill.
      Hup! Hup! HUP! But a jump was not close enough.
  - scene: holding a balloon on the beach at night
    text: >-
      Then, down where the land runs out, Pip found a balloon that nobody was using.
      It gave a little tug. Pip held on tight.
  - scene: standing on the moon
    text: >-
      Up, and up, and up, and… bump.
      “Goodnight, Moon,” said Pip, very close indeed.
  - scene: dancing on the moon
    text: >-
      “Goodnight, Pip,” whispered the moon. “I always say it back. I just say it softly, so the birds won’t wake.”
      And Pip danced, on tiptoe.
  - scene: sleeping at home
    text: >-
      Now every night, Pip says goodnight to the moon.
      And then Pip lies very still, and listens. Shh. There.
