"""Rules with no I/O: what a model must not see and where tags go."""
