"""Finding files and opening them as tables of cells."""
