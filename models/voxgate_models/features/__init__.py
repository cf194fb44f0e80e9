"""From samples to what the engine measures on them: spectra, voice activity, pitch and windows of speech."""
