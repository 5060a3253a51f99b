"""One draft template per kind."""
