"""Reviewing a book: reading its chapters, approving pages, and choosing between translations of a paragraph."""
