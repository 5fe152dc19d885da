"""Runs the containers of a deployment as local processes: `make cluster`, and the tests of the files."""
