"""A translation as an edition to sell: its metadata and cover, the check before publishing, and the files for a shop."""
