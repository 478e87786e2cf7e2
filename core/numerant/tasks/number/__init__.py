"""Reading a whole number: the lattice, the rules of a field, and what a text means."""
