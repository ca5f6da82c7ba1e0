title: A Tale
model: mini
template: strip
characters:
  pip: {look: a fox}
  mo: {look: an owl, picture: mo.png}
pages:
  - {scene: running in a forest, text: One.}
  - {scene: Pip and Mo dancing on the moon}
  - {scene: Mo reading at home, seed: 5}
  - {picture: mo.png}
generation: {steps: 2, size: 64x64, redraws: 0}
