"""Made pieces of pages, each with a map of its entries and rules, for the finder to learn from."""
