"""The one parser, and what every model shares."""
