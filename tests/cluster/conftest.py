import pytest

from tests.cluster.citus import Citus
from tests.cluster.site import Site, program
from tests.databases import Databases


@pytest.fixture
def site(request):
    for name in ("haproxy", "pgbouncer", "openssl"):
        program(name)
    with Site() as site:
        failures = request.session.testsfailed
        yield site
        if request.session.testsfailed > failures:
            print(site.logs())


@pytest.fixture(scope="module")
def citus(request):
    with Site() as site:
        failures = request.session.testsfailed
        yield Citus(site).start()
        if request.session.testsfailed > failures:
            print(site.logs())


@pytest.fixture(scope="module")
def citus_databases(citus):
    with Databases(citus.site.url("coordinator", "SUPERUSER")) as databases:
        yield databases
