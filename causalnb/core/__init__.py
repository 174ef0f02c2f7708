"""What every engine shares: errors, progress, parallel tasks, kernels and saved files."""
