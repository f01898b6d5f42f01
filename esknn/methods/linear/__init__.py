"""The one-vs-rest linear model inside `blend`."""
