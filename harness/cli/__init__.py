"""The `arena` command line: one thin module per command."""
