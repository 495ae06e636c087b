"""The rules of a book's life and of the endpoint's answers: no I/O and no clock."""
