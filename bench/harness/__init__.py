"""What the rows share: servers to start, a client to call them, and ways to measure."""
