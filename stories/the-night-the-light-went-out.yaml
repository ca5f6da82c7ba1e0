# yaml-language-server: $schema=story.schema.json
# Written for SDXL, the default model. It needs a GPU.
title: The Night the Light Went Out
style: a gentle watercolor and ink picture book illustration of
seed: 24
dedication: For small lights everywhere.
blurb: >-
  Nell is too small to row the boat, too small to carry the oil, and much too small to light the great lamp.
  Then comes the night when there is nobody bigger at home.
cover: 15

characters:
  nell:
    look: a small girl with curly black hair in a yellow raincoat and red boots
  grandad:
    look: an old man with a white beard in a navy blue sweater and a flat cap
  button:
    look: a plump puffin with a bright orange beak

pages:
  - scene: a white lighthouse on a tiny green island in a wide calm sea, morning
    cast: []
    layout: spread
    text: >-
      At the very edge of the map there was a sea. In the sea there was a rock.
      And on the rock, as straight as a candle, stood a lighthouse.
  - scene: Nell and Grandad standing at the blue door of a lighthouse, smiling
    text: Nell lived at the bottom of it, with Grandad.
  - scene: Button perched on an iron railing high above the sea
    text: Button lived at the top of it. Nobody had asked him to.
  - scene: Grandad climbing a spiral staircase with an oil can
    text: >-
      Every evening, Grandad climbed the hundred steps to light the great lamp.
      "One step, then the next," he puffed. "That's all a hundred is."
  - scene: Nell sitting on the bottom stair, chin in her hands
    text: >-
      "Can I light it?" asked Nell. "When you're bigger," said Grandad.
      It was what he said about everything.
  - scene: Nell polishing a little brass lantern at a kitchen table
    text: >-
      So Nell looked after her own lamp instead. It was the size of a jam jar.
      It could light up nearly all of a sandwich.
  - scene: Grandad rowing a small wooden boat away from a jetty, bright morning
    text: >-
      On Tuesday, Grandad rowed to town for flour and string.
      "Back before dark!" he called. He always was.
  - scene: Nell and Button peering into a rock pool full of starfish
    text: >-
      Nell and Button counted crabs. They counted starfish.
      They were so busy counting that they did not see the sky change its mind.
  - scene: huge purple storm clouds rolling over a lighthouse and a rough grey sea
    cast: []
    layout: spread
    text: First it went grey. Then it went purple. Then it cleared its throat.
  - scene: Nell running up a rocky path through wind and driving rain
    text: WHOOO, went the wind. SHHHH, went the rain. Slap-slap-slap went Nell's boots, all the way home.
  - scene: Nell looking out of a round rainy window at dusk
    text: Four o'clock, and no boat. Five o'clock, and no boat. Six o'clock, and dark.
  - scene: Grandad in a tiny rowing boat among tall black waves at night
    layout: full
    text: >-
      Far out on the water, Grandad looked left, and Grandad looked right.
      But without the light, every way looked just like every other.
  - layout: text
    text: |-
      "Somebody has to light the lamp," said Nell.

      She looked around for somebody.

      There was only her.
  - scene: Nell holding a small glowing lantern at the foot of a huge dark spiral staircase
    layout: facing
    text: >-
      The stairs went up and up into the black. Her little lamp could not light a hundred steps.
      It could only light one.
  - scene: Nell climbing a spiral staircase with a small glowing lantern, determined
    text: So she climbed that one. And look! Now it lit the next.
  - scene: Nell hugging her knees on a dark stone stair, lightning in a narrow window
    text: >-
      At step fifty, the thunder went BOOM, and Nell's knees sat down.
      "I'm not bigger yet," she whispered.
  - scene: Button standing on a stone stair in warm lantern light, dripping wet
    text: >-
      Something came flapping out of the dark. It was wet. It smelled of fish.
      It was much, much smaller than Nell. And it hopped up on to step fifty-one.
  - scene: Nell and Button hurrying up a spiral staircase in lantern light
    text: |-
      One step, then the next. Stomp, hop.
      One step, then the next. Stomp, hop.
      Ninety-eight... ninety-nine...
  - scene: Nell on tiptoe on a wooden stool, lifting a tiny lantern to a giant glass lighthouse lens
    text: >-
      The great lamp was as tall as a bear. Nell stood on the stool. She stood on her toes.
      She held out her one small flame, and...
  - scene: a lighthouse blazing a great golden beam across a stormy night sea
    cast: []
    layout: spread
    text: Oh!
  - scene: Grandad rowing hard along a path of golden light on dark water, laughing
    text: >-
      Across the waves rolled a long gold road, right up to the nose of a little boat.
      "That's my Nell," said Grandad. And he pulled one stroke, then the next.
  - scene: Grandad and Nell hugging on a wet wooden jetty at night
    text: The flour was porridge. The string was soup. It was the wettest hug there has ever been, and the best.
  - scene: Nell and Grandad drinking cocoa by a glowing stove, wrapped in blankets
    text: >-
      "A hundred steps," said Grandad. "In the dark! However did you do it?"
      "I didn't," yawned Nell. "I only did one. I just did it a lot."
  - scene: Nell and Button on a lighthouse balcony under the stars, calm sea, golden light
    layout: full
    text: >-
      Nell is still not very big. But if you are ever at the edge of the map, and the night is coming on, look up.
      That's her.
