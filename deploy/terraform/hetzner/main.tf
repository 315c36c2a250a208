# One server that runs deploy/compose. Its secrets are made on the server, so the state holds none.
terraform {
  required_version = ">= 1.9"
  required_providers {
    hcloud = { source = "hetznercloud/hcloud", version = "~> 1.50" }
  }
}

locals {
  anywhere = ["0.0.0.0/0"]
  open_ports = {
    ssh   = { protocol = "tcp", port = "22", sources = var.ssh_from }
    http  = { protocol = "tcp", port = "80", sources = local.anywhere }
    https = { protocol = "tcp", port = "443", sources = local.anywhere }
    http3 = { protocol = "udp", port = "443", sources = local.anywhere }
  }
}

resource "hcloud_firewall" "tenet" {
  name = var.name

  dynamic "rule" {
    for_each = local.open_ports
    content {
      description = rule.key
      direction   = "in"
      protocol    = rule.value.protocol
      port        = rule.value.port
      source_ips  = rule.value.sources
    }
  }
}

resource "hcloud_server" "tenet" {
  name               = var.name
  image              = "ubuntu-24.04"
  server_type        = var.server_type
  location           = var.location
  ssh_keys           = var.ssh_keys
  firewall_ids       = [hcloud_firewall.tenet.id]
  backups            = true
  delete_protection  = true
  rebuild_protection = true

  user_data = templatefile("${path.module}/cloud-init.yaml.tftpl", {
    domain     = var.domain
    repository = var.repository
    revision   = var.revision
  })

  lifecycle {
    # The data is on this server's disk, and a change to any of these would replace the server.
    ignore_changes  = [image, ssh_keys, user_data]
    prevent_destroy = true
  }
}

output "address" {
  description = "Point the domain's A record here."
  value       = hcloud_server.tenet.ipv4_address
}
