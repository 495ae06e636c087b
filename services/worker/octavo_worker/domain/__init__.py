"""Rules with no I/O: where text is cut, what a model must not see, and where tags go."""
