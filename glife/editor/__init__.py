"""The editor without its window: a document, tools, and named actions that work on them."""
