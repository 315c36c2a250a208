# Each process migrates the database as it starts, under a lock, so there is no task for that.
locals {
  roles = {
    web       = { command = ["web", "--host", "0.0.0.0", "--port", "8000"], cpu = 512, memory = 1024, least = 2, most = 4 }
    worker    = { command = ["worker", "--queues", "turns,sends"], cpu = 2048, memory = 4096, least = 2, most = var.max_workers }
    indexer   = { command = ["worker", "--queues", "indexing"], cpu = 1024, memory = 5120, least = 1, most = 2 }
    gateway   = { command = ["gateway"], cpu = 256, memory = 1024, least = 1, most = 1 }
    scheduler = { command = ["scheduler"], cpu = 256, memory = 512, least = 1, most = 1 }
  }
}

resource "aws_ecs_cluster" "tenet" {
  name = var.name

  configuration {
    execute_command_configuration {
      logging = "NONE" # Commands print new passwords and keys.
    }
  }
}

resource "aws_cloudwatch_log_group" "tenet" {
  name              = "/ecs/${var.name}"
  retention_in_days = 30
}

resource "aws_ecs_task_definition" "role" {
  for_each                 = local.roles
  family                   = "${var.name}-${each.key}"
  requires_compatibilities = ["FARGATE"]
  network_mode             = "awsvpc"
  cpu                      = each.value.cpu
  memory                   = each.value.memory
  execution_role_arn       = aws_iam_role.ecs["execution"].arn
  task_role_arn            = aws_iam_role.ecs["task"].arn

  # The agent of `aws ecs execute-command` needs a writable root file system and root's capabilities.
  # Tenet's own user has no capabilities, and owns none of the code.
  container_definitions = jsonencode([{
    name            = "tenet"
    image           = var.image
    command         = each.value.command
    essential       = true
    stopTimeout     = 75
    portMappings    = each.key == "web" ? [{ containerPort = 8000 }] : []
    environment     = [for name, value in local.settings : { name = name, value = value }]
    secrets         = [for name, arn in local.secret_arns : { name = name, valueFrom = arn }]
    linuxParameters = { initProcessEnabled = true }
    logConfiguration = {
      logDriver = "awslogs"
      options = {
        awslogs-group         = aws_cloudwatch_log_group.tenet.name
        awslogs-region        = var.region
        awslogs-stream-prefix = each.key
      }
    }
  }])
}

resource "aws_ecs_service" "role" {
  for_each                          = local.roles
  name                              = each.key
  cluster                           = aws_ecs_cluster.tenet.id
  task_definition                   = aws_ecs_task_definition.role[each.key].arn
  launch_type                       = "FARGATE"
  desired_count                     = each.value.least
  enable_execute_command            = true
  health_check_grace_period_seconds = each.key == "web" ? 600 : null

  network_configuration {
    subnets         = var.private_subnet_ids
    security_groups = [aws_security_group.tier["tasks"].id]
  }

  deployment_circuit_breaker {
    enable   = true
    rollback = false # The database may already be migrated.
  }

  dynamic "load_balancer" {
    for_each = each.key == "web" ? [aws_lb_target_group.web.arn] : []
    content {
      target_group_arn = load_balancer.value
      container_name   = "tenet"
      container_port   = 8000
    }
  }

  lifecycle {
    ignore_changes = [desired_count]
  }

  depends_on = [
    aws_iam_role_policy.execution,
    aws_iam_role_policy.task,
    aws_iam_role_policy_attachment.images_and_logs,
    aws_lb_listener.https,
    aws_vpc_security_group_egress_rule.tasks,
    aws_vpc_security_group_ingress_rule.private,
  ]
}

resource "aws_appautoscaling_target" "role" {
  for_each           = local.roles
  service_namespace  = "ecs"
  scalable_dimension = "ecs:service:DesiredCount"
  resource_id        = "service/${aws_ecs_cluster.tenet.name}/${aws_ecs_service.role[each.key].name}"
  min_capacity       = each.value.least
  max_capacity       = each.value.most
}

resource "aws_appautoscaling_policy" "cpu" {
  for_each           = { for name, role in local.roles : name => role if role.most > role.least }
  name               = "${var.name}-${each.key}-cpu"
  policy_type        = "TargetTrackingScaling"
  service_namespace  = aws_appautoscaling_target.role[each.key].service_namespace
  scalable_dimension = aws_appautoscaling_target.role[each.key].scalable_dimension
  resource_id        = aws_appautoscaling_target.role[each.key].resource_id

  target_tracking_scaling_policy_configuration {
    target_value = 70
    predefined_metric_specification {
      predefined_metric_type = "ECSServiceAverageCPUUtilization"
    }
  }
}
