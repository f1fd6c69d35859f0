"""What the `check` fixture is made of."""
