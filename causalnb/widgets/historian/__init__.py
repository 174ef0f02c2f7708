"""HistoryExplorer."""
