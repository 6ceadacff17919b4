"""Datasets, samples and the stages through which people take them."""
