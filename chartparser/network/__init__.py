"""The span network, which labels spans without a grammar."""
