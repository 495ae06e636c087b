"""Turns a written file into an edition of its own, whether it was changed in place or set anew."""
