"""The floor: every table at a glance."""

from bryony_domain.house.roles import STAFF
from bryony_service.console.routing import page
from bryony_service.console.visit import Reply, Visit


@page("GET", "/floor", by=STAFF)
async def floor(visit: Visit) -> Reply:
    return visit.render("floor.html", tables=await visit.every("/tables"))
