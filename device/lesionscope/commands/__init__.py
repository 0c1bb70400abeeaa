"""The subcommands of the `lesionscope` program."""
