"""Searching a book, and replacing a word everywhere in it."""
