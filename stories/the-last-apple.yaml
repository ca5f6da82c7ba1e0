# yaml-language-server: $schema=story.schema.json
title: The Last Apple
style: a cartoon of
model: mini
template: comic
seed: 3
blurb: Two friends. One apple. No plan.

characters:
  mo:
    look: a brown bear in a plain red shirt
  tilly:
    look: a white rabbit in a striped blue shirt

pages:
  - scene: Mo and Tilly standing in a meadow on a sunny day
    text: There was one apple left.
    speech:
      - tilly: Race you for it!
      - mo: Must we?
  - scene: Tilly running in a forest
    speech:
      - tilly: Round the whole world and back!
  - scene: Mo sitting in a meadow on a sunny day
    speech:
      - mo: I'll give her a head start.
  - scene: Tilly running in the desert
    text: Tilly ran through the hot bit.
    speech:
      - tilly: He'll never catch me!
  - scene: Tilly jumping in the snow
    text: She ran through the cold bit.
    speech:
      - tilly: N-n-never!
  - scene: Mo eating an apple in a meadow at sunset
    text: Meanwhile...
    speech:
      - mo: I'll just check that it's worth winning.
  - scene: Tilly and Mo standing in a meadow at sunset
    speech:
      - tilly: I won! Where's my apple?
      - mo: I saved you the best part. The seeds.
  - scene: Mo and Tilly sitting in a meadow at night
    text: So they planted them.
    speech:
      - tilly: How long does a tree take?
      - mo: Oh, about one more lap.
