"""How the amounts, dates and codes of a column are written."""
