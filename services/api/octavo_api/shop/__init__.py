"""What a stranger sees, the terms, and what a workspace gets for nothing."""
