"""Candidates to cells, over a whole stack: rules, columns, sums and corrections. No picture is opened."""
