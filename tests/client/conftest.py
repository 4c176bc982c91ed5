from tests.signaling.conftest import mind, office  # noqa: F401
