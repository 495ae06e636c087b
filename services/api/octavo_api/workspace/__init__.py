"""Taking all of a workspace away, and erasing it."""
