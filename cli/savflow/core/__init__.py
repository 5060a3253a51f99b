"""Types, diagnostics and registry access: what every other layer stands on."""
