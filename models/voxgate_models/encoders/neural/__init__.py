"""A pretrained speaker network, such as CAM++, as the encoder. Running one needs the `neural` extra."""
