"""Samples that programs make."""
