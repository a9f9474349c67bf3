"""The helpdesk channel, which works inside Zendesk, Freshdesk, Zammad, Chatwoot or Request Tracker.

`client` speaks HTTP, and an `adapter` for each helpdesk says which requests to make. `poller` finds what
changed, `mirror` saves it, and `posting` sends the outbox.
"""
