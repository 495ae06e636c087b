"""The rules of money, with no I/O and no clock."""
