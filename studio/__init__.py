"""The authoring studio: a pool of sources, drafts, and the tools that make a pair's false half."""
