"""`str` and `bytes`, and the text of every other value."""
