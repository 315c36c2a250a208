from apps.sources.admin import documents, spaces, sync

__all__ = ["documents", "spaces", "sync"]
