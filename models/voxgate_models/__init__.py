"""The recognition maths: arrays in, arrays out."""
