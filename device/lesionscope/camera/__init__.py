"""Pi, USB, folder and practice cameras behind one protocol, and the feed that shares one."""
