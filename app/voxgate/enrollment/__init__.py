"""Adding and removing the clips that a voiceprint is trained on."""
