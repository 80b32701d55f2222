"""The general method: one backward pass over a lattice of beliefs."""
