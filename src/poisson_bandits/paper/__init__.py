"""The paper, reproduced: checks of its results, counterexamples to some remarks, and figures."""
