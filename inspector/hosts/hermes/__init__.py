"""The Hermes host: a plugin file inside Hermes, and the child process that it calls."""
