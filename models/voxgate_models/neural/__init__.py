"""A pretrained speaker network: the second opinion. Running one needs the `neural` extra."""
