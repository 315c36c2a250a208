from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("inference", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="idempotentrequest",
            name="holder",
            field=models.UUIDField(null=True),
        ),
    ]
