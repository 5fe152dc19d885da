"""From follower-leader weights to communities. Pure functions over matrices: nothing here uses Redis."""
