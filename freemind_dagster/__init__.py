"""FreeMind: checked labels for the tweets sent to the operator Free."""
