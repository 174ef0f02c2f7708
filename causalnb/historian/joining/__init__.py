"""From the samples of many tables to one frame on one clock."""
