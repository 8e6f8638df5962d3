"""Offers policies to an agent as tools, over the Model Context Protocol."""
