"""The answer that a model writes: draft, verify, judge and repair. Nothing here sends anything."""
