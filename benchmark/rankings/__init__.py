"""Ranking image models: a verifier scores every image, and people label a random part."""
