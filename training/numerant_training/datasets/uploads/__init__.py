"""The layouts and formats in which users bring labelled images."""
