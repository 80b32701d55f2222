"""How answers change with the inputs and the policy: sweeps, maps, comparisons and conjectures."""
