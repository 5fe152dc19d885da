"""One module a subcommand. They import lazily, so that `--help` is quick."""
