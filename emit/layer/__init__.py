"""From a request for one op to its module."""
