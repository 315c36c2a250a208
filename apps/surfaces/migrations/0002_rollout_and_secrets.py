from django.db import migrations, models


def add_built_in_surfaces(apps, schema_editor):
    """A new tenant has no surface yet, and gets these along with its widget."""
    surfaces = apps.get_model("surfaces", "Surface").objects
    if surfaces.exists():
        surfaces.create(kind="api", name="REST API")
        surfaces.create(kind="openai", name="OpenAI-style API")


class Migration(migrations.Migration):
    dependencies = [("surfaces", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="surface",
            name="rollout",
            field=models.CharField(
                choices=[("live", "Live"), ("draft_only", "Draft only"), ("paused", "Paused")],
                default="live",
                max_length=20,
                verbose_name="rollout",
            ),
        ),
        migrations.AddField(
            model_name="surface",
            name="secrets",
            field=models.JSONField(blank=True, default=dict, help_text="References, by name."),
        ),
        migrations.AddField(
            model_name="surface",
            name="previous_secrets",
            field=models.JSONField(blank=True, default=dict, help_text="Those before a rotation."),
        ),
        migrations.AddField(
            model_name="surface",
            name="previous_secrets_until",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="surface",
            name="embedded_at",
            field=models.DateTimeField(help_text="When another site first showed the widget.", null=True),
        ),
        migrations.RunPython(add_built_in_surfaces, migrations.RunPython.noop),
    ]
