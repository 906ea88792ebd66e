"""Talks to a model server. `server.ModelServer` is the way in; nothing here knows about tweets or labels."""
