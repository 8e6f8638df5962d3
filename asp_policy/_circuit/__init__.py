"""The ground program: a circuit of typed nodes, and what can be read from it without search."""
