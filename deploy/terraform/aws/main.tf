# Tenet on Fargate, with RDS, ElastiCache and S3, in a VPC of yours.
# The state holds the passwords and TENET_SECRET_KEY: keep it in an encrypted backend.
terraform {
  required_version = ">= 1.9"
  required_providers {
    aws    = { source = "hashicorp/aws", version = "~> 6.46" }
    random = { source = "hashicorp/random", version = "~> 3.9" }
  }
}

provider "aws" {
  region = var.region

  default_tags {
    tags = { Application = var.name }
  }
}

data "aws_caller_identity" "current" {}

data "aws_partition" "current" {}

output "load_balancer" {
  description = "Point the domain here, with a CNAME or an alias record."
  value       = aws_lb.tenet.dns_name
}

output "cluster" {
  description = "The ECS cluster. Its services are named after their roles."
  value       = aws_ecs_cluster.tenet.name
}

output "secret_key" {
  description = "The secret that holds TENET_SECRET_KEY. Keep a copy apart from your backups."
  value       = aws_secretsmanager_secret.setting["TENET_SECRET_KEY"].name
}
