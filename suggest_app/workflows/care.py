"""Serves only tests/engine/test_forgetting.py. Delete it once that imports `workflows.erasure` itself."""

from suggest_app.workflows import erasure

__all__ = ["erasure"]
