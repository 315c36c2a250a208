from apps.sources.admin import approved, documents, links, spaces, sync

__all__ = ["approved", "documents", "links", "spaces", "sync"]
