title: A Tale
model: mini
template: strip
characters:
  pip: {look: a fox}
pages:
  - {scene: running in a forest, text: One.}
  - {scene: on the moon, cast: [], seed: 5}
generation: {steps: 2, size: 64x64, redraws: 0}
