"""Similarity networks, their difference, and the fault monitor."""
