"""EffectExplorer, and the view of one matching."""
