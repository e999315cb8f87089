"""A library of documents for other programs: a web page, an HTTP API and MCP."""
