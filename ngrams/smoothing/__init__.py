"""Ways to give unseen n-grams some probability."""
