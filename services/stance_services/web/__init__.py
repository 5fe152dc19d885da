"""What the product serves over HTTP."""
