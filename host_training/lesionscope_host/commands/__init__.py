"""The subcommands of the `lesionscope-host` program."""
