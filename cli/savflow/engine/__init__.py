"""Reading data, running steps, caching and writing outputs."""
