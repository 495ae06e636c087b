"""The formats that books come in."""
