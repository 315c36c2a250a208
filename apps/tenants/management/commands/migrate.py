"""`manage.py migrate` covers every schema.

django-tenants is not an installed app, because its other commands would bypass Tenet's own functions.
"""

from django_tenants.management.commands.migrate_schemas import MigrateSchemasCommand as Command

__all__ = ["Command"]
