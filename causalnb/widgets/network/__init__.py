"""NetworkDiffViewer."""
