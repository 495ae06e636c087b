"""The reconciler's rules, with no I/O and no clock."""
