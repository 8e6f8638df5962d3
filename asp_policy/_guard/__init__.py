"""Lets an agent's tool call run only if the policy finds it valid."""
