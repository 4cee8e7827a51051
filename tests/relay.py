"""What the loopback proxies of the tests share."""

import asyncio


async def until_either_ends(up, down):
    ways = [asyncio.create_task(up), asyncio.create_task(down)]
    try:
        await asyncio.wait(ways, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for way in ways:
            way.cancel()
        await asyncio.gather(*ways, return_exceptions=True)
