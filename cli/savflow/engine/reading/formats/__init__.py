"""Opens each kind of file as a grid of cells."""
