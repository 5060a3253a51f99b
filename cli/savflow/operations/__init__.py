"""What the commands do, one module for each family. `savflow.Project` puts them together."""
