"""The numbers that an analyst needs in order to act on a solution, and to defend it."""
