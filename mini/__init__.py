"""How the bundled mini model was made, and the judge that measures its pictures. Not part of the product."""
