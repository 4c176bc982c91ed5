from .credentials import Access


def reach(access: Access) -> str:
    return access.reach
