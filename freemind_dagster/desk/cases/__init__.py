"""Cases: the queue, what people do to them, and draft replies."""
