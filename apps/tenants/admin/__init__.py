from apps.tenants.admin import keys, members, platform, records

__all__ = ["keys", "members", "platform", "records"]
