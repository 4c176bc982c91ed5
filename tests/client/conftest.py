from tests.signaling.conftest import mind, office
