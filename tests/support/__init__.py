"""What the suites that drive the real programs share."""
