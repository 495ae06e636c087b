"""Each module here that has a `router` is served."""
