"""The methods of solution, and the choice among them."""
