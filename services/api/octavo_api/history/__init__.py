"""The history of a page: who changed what and when, and restoring an earlier translation."""
