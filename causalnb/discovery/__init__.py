"""Which tag drives which: expert knowledge, groups, LiNGAM kernels, CRR and DDA."""
