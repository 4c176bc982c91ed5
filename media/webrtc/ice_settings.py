from .ice import Reach

__all__ = ["Reach"]
