def test_starter(open_app):
    app = open_app("")
    print(
        app.py("""
from tertulia.browser.weights import create_shelf
from tertulia.browser.storage import LocalPreferences
from tertulia.browser.device import probe
import time
s = create_shelf(LocalPreferences("x"))
t=time.time()
await s.fetch("starter")
w = await s.open("starter")
[time.time()-t, repr(w.header), w.blobs[0].size, repr(await probe()), repr(await s.store.space())]
""")
    )
