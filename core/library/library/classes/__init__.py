"""What users' classes have by being of their kind."""
