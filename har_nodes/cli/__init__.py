"""The `har` command, one file per subcommand."""
