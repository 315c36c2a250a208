from apps.tenants.admin import platform, tenant

__all__ = ["platform", "tenant"]
