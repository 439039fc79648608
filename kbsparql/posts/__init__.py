"""Posts and known locations, read as researchers have them."""
