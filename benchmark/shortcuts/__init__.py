"""The shortcut report: whether answers can be guessed without comparing a prompt with its images."""
