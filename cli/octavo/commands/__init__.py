"""The subcommands. Each imports what is slow to load only when it runs, so that `--help` is instant."""
