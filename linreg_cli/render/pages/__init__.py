"""Each result as a page for people to read."""
