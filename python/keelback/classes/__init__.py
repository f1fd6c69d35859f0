"""Users' classes: `jitclass`, and what the compiler is told of any class."""
