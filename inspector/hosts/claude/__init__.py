"""Claude Code: its hooks, its MCP server, its status line, and their registration."""
