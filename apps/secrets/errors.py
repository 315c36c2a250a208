from apps.common.cipher import SecretUnavailable

__all__ = ["SecretUnavailable"]
