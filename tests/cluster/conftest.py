import pytest

from tests.cluster.site import Site, program


@pytest.fixture
def site(request):
    for name in ("haproxy", "pgbouncer", "openssl"):
        program(name)
    with Site() as site:
        failures = request.session.testsfailed
        yield site
        if request.session.testsfailed > failures:
            print(site.logs())
