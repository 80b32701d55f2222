"""What users do with policies and solutions: evaluate, simulate, compare, sweep, search."""
