"""The recipe's schema, the built-in recipes by purpose, and what can be settled before a run."""
