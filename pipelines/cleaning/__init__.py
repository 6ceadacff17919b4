"""Removing the samples that a strong model cannot answer reliably."""
