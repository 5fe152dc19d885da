"""The processes that people run: the command line, the monitor, the cluster roles and the page."""
