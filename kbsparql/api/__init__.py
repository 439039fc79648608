"""One function for each command. The CLI and the server call these."""
