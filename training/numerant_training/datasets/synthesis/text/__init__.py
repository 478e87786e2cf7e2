"""Scenes of cells that hold words: print, codes in capitals, and writing that is not to be read."""
