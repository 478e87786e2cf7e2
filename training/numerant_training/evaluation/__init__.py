"""How good a version is, and whether it may go live. The web process uses all of this, so none of it imports JAX."""
