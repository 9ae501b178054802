"""A model behind HTTP: `slf serve`."""
