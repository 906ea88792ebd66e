"""Talks to model servers. `pool.open_server` is the way in; nothing here knows about tweets or labels."""
