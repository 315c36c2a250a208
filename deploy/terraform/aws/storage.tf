resource "random_password" "secret" {
  for_each = toset(["database", "valkey", "key"])
  length   = 64
  special  = false # They go into URLs.

  lifecycle {
    prevent_destroy = true # Stored secrets cannot be read without the key.
  }
}

resource "aws_db_subnet_group" "tenet" {
  name       = var.name
  subnet_ids = var.private_subnet_ids
}

resource "aws_db_parameter_group" "tenet" {
  name   = var.name
  family = "postgres18"

  parameter {
    name  = "random_page_cost"
    value = "1.1"
  }
}

resource "aws_db_instance" "tenet" {
  identifier                = var.name
  engine                    = "postgres"
  engine_version            = "18"
  instance_class            = var.database_class
  multi_az                  = true
  db_name                   = "tenet"
  username                  = "tenet"
  password                  = random_password.secret["database"].result
  parameter_group_name      = aws_db_parameter_group.tenet.name
  db_subnet_group_name      = aws_db_subnet_group.tenet.name
  vpc_security_group_ids    = [aws_security_group.tier["data"].id]
  storage_type              = "gp3"
  storage_encrypted         = true
  allocated_storage         = 50
  max_allocated_storage     = 1000
  backup_retention_period   = 14
  deletion_protection       = true
  final_snapshot_identifier = "${var.name}-final"
}

resource "aws_elasticache_subnet_group" "tenet" {
  name       = var.name
  subnet_ids = var.private_subnet_ids
}

resource "aws_elasticache_parameter_group" "tenet" {
  name   = var.name
  family = "valkey8"

  parameter {
    name  = "maxmemory-policy"
    value = "noeviction"
  }
}

resource "aws_elasticache_replication_group" "tenet" {
  replication_group_id       = var.name
  description                = "Wake-ups, heartbeats and rate counters"
  engine                     = "valkey"
  engine_version             = "8.1"
  node_type                  = var.cache_class
  num_cache_clusters         = 2
  automatic_failover_enabled = true
  multi_az_enabled           = true
  parameter_group_name       = aws_elasticache_parameter_group.tenet.name
  subnet_group_name          = aws_elasticache_subnet_group.tenet.name
  security_group_ids         = [aws_security_group.tier["data"].id]
  at_rest_encryption_enabled = true
  transit_encryption_enabled = true
  auth_token                 = random_password.secret["valkey"].result
}

# S3 encrypts every object with a key of its own.
#trivy:ignore:AWS-0132
resource "aws_s3_bucket" "files" {
  bucket_prefix = "${var.name}-files-"
}

resource "aws_s3_bucket_public_access_block" "files" {
  bucket                  = aws_s3_bucket.files.id
  block_public_acls       = true
  block_public_policy     = true
  ignore_public_acls      = true
  restrict_public_buckets = true
}

resource "aws_s3_bucket_versioning" "files" {
  bucket = aws_s3_bucket.files.id

  versioning_configuration {
    status = "Enabled"
  }
}

# A deleted file lasts as long as the database's backups that name it.
resource "aws_s3_bucket_lifecycle_configuration" "files" {
  bucket = aws_s3_bucket_versioning.files.bucket

  rule {
    id     = "forget-deleted-files"
    status = "Enabled"
    filter {}
    noncurrent_version_expiration {
      noncurrent_days = aws_db_instance.tenet.backup_retention_period
    }
    abort_incomplete_multipart_upload {
      days_after_initiation = 1
    }
  }
}
