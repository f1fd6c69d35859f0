"""NumPy's statistics, histograms and sampled calculus."""
