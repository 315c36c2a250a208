variable "region" {
  description = "The AWS region."
  type        = string
}

variable "domain" {
  description = "The host name that people use, such as support.example.com."
  type        = string

  validation {
    condition     = can(regex("^[a-z0-9-]+(\\.[a-z0-9-]+)+$", var.domain))
    error_message = "Give only the host's name, in lower case."
  }
}

variable "certificate_arn" {
  description = "An ACM certificate for the domain."
  type        = string
}

variable "image" {
  description = "Your x86-64 build of deploy/Dockerfile, in ECR, with a tag that no other build has."
  type        = string
}

variable "vpc_id" {
  description = "The VPC of the subnets."
  type        = string
}

variable "public_subnet_ids" {
  description = "For the load balancer, in at least two zones."
  type        = list(string)
}

variable "private_subnet_ids" {
  description = "For everything else, in at least two zones, with a route through a NAT gateway."
  type        = list(string)
}

variable "name" {
  description = "The start of every resource's name."
  type        = string
  default     = "tenet"

  validation {
    condition     = can(regex("^[a-z](-?[a-z0-9]){1,11}$", var.name))
    error_message = "Use up to 12 lower-case letters and digits, with single hyphens between them."
  }
}

variable "settings" {
  description = "Further settings that are not secret, by name."
  type        = map(string)
  default     = {}
}

variable "secret_settings" {
  description = "Further settings that are secret: each name with the ARN of a secret in Secrets Manager."
  type        = map(string)
  default     = {}
}

variable "max_workers" {
  description = "How many workers for turns and sends a busy hour may have. There are always two."
  type        = number
  default     = 6

  validation {
    condition     = var.max_workers >= 2
    error_message = "There are always at least two workers."
  }
}

variable "database_class" {
  description = "The RDS instance class. Its memory sets max_connections, which must be 150 and 24 more for each of max_workers."
  type        = string
  default     = "db.m7g.large"
}

variable "cache_class" {
  description = "The ElastiCache node type."
  type        = string
  default     = "cache.t4g.small"
}
