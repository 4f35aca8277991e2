"""The on-screen keyboard of `rtgaze type`. Only `window` and `app` need Qt."""
