"""A file for each command.

Each imports the code that does its work only when it is called, so that `--help` starts fast.
"""
