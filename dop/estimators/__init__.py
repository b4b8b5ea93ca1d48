"""Ways to give DOP's fragments their weights."""
