import asyncio

import pytest

from tests.signaling.office import open_office


@pytest.fixture
def mind():
    return None


@pytest.fixture
async def office(tmp_path, caplog, mind):
    """Held by a task of its own, because a task group must end in the task that began it."""
    opened, done = asyncio.Future(), asyncio.Event()

    async def hold():
        async with open_office(tmp_path, mind=mind) as office:
            opened.set_result(office)
            await done.wait()

    holding = asyncio.create_task(hold())
    yield await opened
    done.set()
    await holding
    assert not [record for record in caplog.get_records("call") if record.exc_info]
