import asyncio
import resource
import subprocess
from collections import Counter

import asyncpg

from bryony_service.usecases.call import IN_FLIGHT_LIMIT
from tests.faults.line import Line
from tests.process import Service

EXCESS = 500


def resident_kb(service):
    return int(subprocess.run(["ps", "-o", "rss=", "-p", str(service.process.pid)], capture_output=True).stdout)


async def test_floods_are_refused_while_the_house_is_stuck_and_leave_memory_flat(database, tmp_path):
    """With the limits as shipped, in a process of its own."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 4_096), hard))
    async with Service(tmp_path / "data", "--database-url", database.service) as service, service.floor() as floor:
        await floor.staffed()
        player, holder = await floor.player(0), await asyncpg.connect(database.superuser)
        lines = [Line(service.port) for _ in range(IN_FLIGHT_LIMIT + EXCESS)]

        async def buy_in(line, key):
            return (await line.send("POST", f"/players/{player}/buy-ins", floor.cashier.token, key, {"amount": 1}))[0]

        memory = []
        for wave in range(5):
            async with holder.transaction():
                await holder.execute("SELECT FROM heads WHERE house = 'main' FOR UPDATE")
                answers = asyncio.as_completed([buy_in(line, f"{wave}-{n}") for n, line in enumerate(lines)])
                assert Counter([await next(answers) for _ in range(EXCESS)]) == {429: EXCESS}
            assert Counter([await answer for answer in answers]) == {201: IN_FLIGHT_LIMIT}
            memory.append(resident_kb(service))
        for line in lines:
            line.close()
        await holder.close()

        assert await floor.balance(player) == 5 * IN_FLIGHT_LIMIT
        assert memory[-1] - memory[1] < 15_000, memory
