"""The valve flow curve: cleaning, solvers, the segment search and the correction."""
