"""Drives the full screen through Textual's pilot."""

import asyncio
import time


def screen(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


async def until(pilot, condition):
    deadline = time.monotonic() + 120
    await pilot.pause()
    while not condition():
        assert time.monotonic() < deadline and not pilot.app.failure, pilot.app.failure
        await pilot.pause(0.01)


def drive(app, script):
    async def main():
        async with app.run_test(size=(80, 24)) as pilot:
            await pilot.pause()
            await script(pilot)

    asyncio.run(main())
    return app.return_value
