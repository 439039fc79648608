"""How well the predictions match known locations."""
