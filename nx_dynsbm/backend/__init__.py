"""The NetworkX backend `dynsbm`."""
