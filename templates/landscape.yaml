# A landscape picture book. Keys that are not given here come from picture-book.yaml.
extends: picture-book
trim: [8.25, 6]
lulu_trim: [9, 7]
margin: 0.55

colours: {cover: "#2f5d4a", accent: "#d98324"}

type:
  title: {size: 36, minimum: 16}
  body: {size: 19, minimum: 12}
  speech: {size: 15, minimum: 12}

layouts:
  above: {picture: [0.2, 0.092, 0.8, 0.7], text: [0, 0.715, 1, 1], corner: 0.25}
  framed: {picture: [0.4, 0.11, 0.93, 0.85], text: [0, 0, 0.37, 1], corner: 0.25}
  beside: {picture: [0, 0, 0.62, 1], text: [0.655, 0, 1, 1]}

rhythm: [beside, facing, full, framed, facing, beside, full]
