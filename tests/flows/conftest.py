import pytest

from tests.flows.cluster import started
from tests.store import servers


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with servers.moto(folder) as port, pytest.MonkeyPatch.context() as patch:
        servers.point_at(patch, port)
        servers.client().create_bucket(Bucket="books")
        with started(folder) as cluster:
            yield cluster
