"""What is learnt about one speaker: an LBG codebook and a GMM over the vectors of their windows of speech."""
