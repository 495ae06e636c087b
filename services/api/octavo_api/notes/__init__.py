"""What the reading found out about a book's people and terms."""
