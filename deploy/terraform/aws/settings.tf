locals {
  settings = merge(var.settings, {
    TENET_PUBLIC_URL    = "https://${var.domain}"
    TENET_STORAGE_URL   = "s3://${aws_s3_bucket.files.bucket}"
    AWS_DEFAULT_REGION  = var.region
    FORWARDED_ALLOW_IPS = join(",", data.aws_subnet.public[*].cidr_block)
  })

  generated_secrets = {
    DATABASE_URL = format(
      "postgresql://tenet:%s@%s/tenet?sslmode=require",
      random_password.secret["database"].result,
      aws_db_instance.tenet.endpoint,
    )
    REDIS_URL = format(
      "rediss://:%s@%s:6379/0",
      random_password.secret["valkey"].result,
      aws_elasticache_replication_group.tenet.primary_endpoint_address,
    )
    TENET_SECRET_KEY = random_password.secret["key"].result
  }

  secret_arns = merge(
    { for name, stored in aws_secretsmanager_secret_version.setting : name => stored.secret_id },
    var.secret_settings,
  )
}

resource "aws_secretsmanager_secret" "setting" {
  for_each = toset(["DATABASE_URL", "REDIS_URL", "TENET_SECRET_KEY"])
  # Not under tenet/, where a tenant could refer to it.
  name_prefix = "${var.name}-settings/${each.key}-"
}

resource "aws_secretsmanager_secret_version" "setting" {
  for_each      = aws_secretsmanager_secret.setting
  secret_id     = each.value.arn
  secret_string = local.generated_secrets[each.key]
}
