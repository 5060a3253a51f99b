"""Types, diagnostics and registry access: what every other layer uses."""
