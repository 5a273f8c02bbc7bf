"""The memory and the threads that requests share, and how each gets its turn."""
