"""Releases, their files, model runs and the leaderboard."""
