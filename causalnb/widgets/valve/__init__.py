"""ValveFitter."""
