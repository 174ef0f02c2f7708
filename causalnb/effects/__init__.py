"""Causal strength over time: matching, the ATT timeline, refutation and changes."""
