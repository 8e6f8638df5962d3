"""The HTTP service. Its interface is the command `serve`."""
