"""The inner loops of reading, cleaning and writing trees."""
