"""The command line: the only code that prints or prompts. One module for each command."""
