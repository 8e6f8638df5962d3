"""Turns an Automated Reasoning definition from Amazon Bedrock into a policy."""
