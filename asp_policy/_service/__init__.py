"""What `serve` and `mcp` share, so that both take the same requests and give the same shapes."""
