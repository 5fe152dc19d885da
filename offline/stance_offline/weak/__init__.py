"""Weak labels: pairs labelled by whom their authors repost, as in the paper."""
