import pytest

from tests.support import serve


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Each client has a server of its own, since both leave monitors behind."""
    with serve(tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Where a generated client goes, and is imported from."""
    folder = tmp_path_factory.mktemp("client")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield folder
