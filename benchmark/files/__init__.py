"""Importing and exporting samples as files."""
