"""Plots, reports and the files they go into. Views hold no mathematics."""
