variable "domain" {
  description = "The host name that people use, such as support.example.com."
  type        = string

  validation {
    condition     = can(regex("^[a-z0-9-]+(\\.[a-z0-9-]+)+$", var.domain))
    error_message = "Give only the host's name, in lower case."
  }
}

variable "repository" {
  description = "The address of Tenet's Git repository. The server must be able to clone it without a login."
  type        = string
}

variable "revision" {
  description = "The commit, tag or branch of the first installation. Upgrade on the server."
  type        = string
}

variable "ssh_keys" {
  description = "The names of SSH keys in your Hetzner project, which can log in as root."
  type        = list(string)

  validation {
    condition     = length(var.ssh_keys) > 0
    error_message = "Name at least one key: the server takes no passwords."
  }
}

variable "ssh_from" {
  description = "The address ranges that may reach SSH."
  type        = list(string)
}

variable "name" {
  description = "The name of the server and its firewall."
  type        = string
  default     = "tenet"
}

variable "server_type" {
  description = "An x86 type with at least 8 GB of memory."
  type        = string
  default     = "ccx13"
}

variable "location" {
  description = "Hetzner's name for the location."
  type        = string
  default     = "nbg1"
}
