"""Policies, their courses while no news comes, and plans."""
