"""Glossaries, style and typography."""
