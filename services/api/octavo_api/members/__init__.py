"""A workspace's people and keys, and signing in."""
