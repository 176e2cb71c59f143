"""What the plugin starts: `serve-hermes`, without the time that the command line takes to load."""

import gc

gc.disable()  # imports make many objects and no garbage; `serve` turns it on again

from inspector.hosts.hermes.server import serve  # noqa: E402

serve()
