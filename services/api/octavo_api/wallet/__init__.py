"""Credit, and how it is bought and paid back."""
