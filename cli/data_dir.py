from ..signaling.storage.data_dir import lock

__all__ = ["lock"]
