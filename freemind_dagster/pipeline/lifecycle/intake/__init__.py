"""From files and the inbox to stored rows."""
