"""Every read and write of memory."""
