"""The projects that `savflow init` lays down."""
