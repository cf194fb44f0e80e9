"""Finding the speakers whom an utterance fits: pitch subgroups, a VQ shortlist and GMM rescoring."""
