"""A simulated Italian debate. Every account and every text in it is invented."""
