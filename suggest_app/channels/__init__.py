"""The channels by which tickets come in and replies go out. Each meets `protocol.Channel`."""
