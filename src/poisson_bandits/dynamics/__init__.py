"""What a state is, what it makes one believe, and what an action then pays, costs and reveals."""
