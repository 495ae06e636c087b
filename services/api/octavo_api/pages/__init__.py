"""Reading, correcting and redoing pages."""
