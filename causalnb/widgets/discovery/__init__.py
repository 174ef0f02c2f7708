"""ExpertEditor and ThresholdExplorer."""
