"""The method ``tree``: the exact plan where all learning is by dated studies."""
