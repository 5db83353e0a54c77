from support.workstation import shared_environment, workstation

__all__ = ["shared_environment", "workstation"]
