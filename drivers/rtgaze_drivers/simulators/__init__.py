"""A stand-in for each device that speaks its protocol, plays any recording, and makes its faults."""
