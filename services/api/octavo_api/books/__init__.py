"""A book's life, from upload to deletion."""
