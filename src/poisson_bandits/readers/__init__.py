"""Readers that turn files, text and units into a checked problem."""
