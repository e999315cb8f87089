"""The agent's corpus over local documents, kept in step with them."""
