resource "aws_security_group" "tier" {
  for_each    = toset(["balancer", "tasks", "data"])
  name        = "${var.name}-${each.key}"
  description = "Tenet: ${each.key}"
  vpc_id      = var.vpc_id
}

resource "aws_vpc_security_group_ingress_rule" "public" {
  for_each          = { http = 80, https = 443 }
  security_group_id = aws_security_group.tier["balancer"].id
  description       = each.key
  cidr_ipv4         = "0.0.0.0/0"
  ip_protocol       = "tcp"
  from_port         = each.value
  to_port           = each.value
}

resource "aws_vpc_security_group_ingress_rule" "private" {
  for_each = {
    web      = { from = "balancer", to = "tasks", port = 8000 }
    postgres = { from = "tasks", to = "data", port = 5432 }
    valkey   = { from = "tasks", to = "data", port = 6379 }
  }
  security_group_id            = aws_security_group.tier[each.value.to].id
  referenced_security_group_id = aws_security_group.tier[each.value.from].id
  description                  = each.key
  ip_protocol                  = "tcp"
  from_port                    = each.value.port
  to_port                      = each.value.port
}

resource "aws_vpc_security_group_egress_rule" "balancer" {
  security_group_id            = aws_security_group.tier["balancer"].id
  referenced_security_group_id = aws_security_group.tier["tasks"].id
  description                  = "web"
  ip_protocol                  = "tcp"
  from_port                    = 8000
  to_port                      = 8000
}

# Tenants choose their own providers, sites and platforms. Tenet itself refuses private addresses.
#trivy:ignore:AWS-0104
resource "aws_vpc_security_group_egress_rule" "tasks" {
  security_group_id = aws_security_group.tier["tasks"].id
  description       = "anywhere"
  cidr_ipv4         = "0.0.0.0/0"
  ip_protocol       = "-1"
}

# Customers reach the widget from the internet.
#trivy:ignore:AWS-0053
resource "aws_lb" "tenet" {
  name                       = var.name
  subnets                    = var.public_subnet_ids
  security_groups            = [aws_security_group.tier["balancer"].id]
  drop_invalid_header_fields = true
  idle_timeout               = 120 # A request that waits for its turn is silent for up to a minute.
}

resource "aws_lb_target_group" "web" {
  name                 = "${var.name}-web"
  vpc_id               = var.vpc_id
  target_type          = "ip"
  protocol             = "HTTP"
  port                 = 8000
  deregistration_delay = 75

  # Not /readyz: it fails while no worker runs, and ECS would then replace every web server.
  health_check {
    path              = "/healthz"
    interval          = 15
    healthy_threshold = 2
  }
}

resource "aws_lb_listener" "https" {
  load_balancer_arn = aws_lb.tenet.arn
  port              = 443
  protocol          = "HTTPS"
  ssl_policy        = "ELBSecurityPolicy-TLS13-1-2-2021-06"
  certificate_arn   = var.certificate_arn

  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.web.arn
  }
}

resource "aws_lb_listener" "http" {
  load_balancer_arn = aws_lb.tenet.arn
  port              = 80
  protocol          = "HTTP"

  default_action {
    type = "redirect"
    redirect {
      protocol    = "HTTPS"
      port        = "443"
      status_code = "HTTP_301"
    }
  }
}

data "aws_subnet" "public" {
  count = length(var.public_subnet_ids)
  id    = var.public_subnet_ids[count.index]
}
