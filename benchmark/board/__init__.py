"""The leaderboard: its table, how runs are ranked in it, its exports and its plot."""
