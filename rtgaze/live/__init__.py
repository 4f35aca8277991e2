"""The engine on a running source, and its clients."""
