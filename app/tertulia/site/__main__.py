"""`python -m tertulia.site` is the `tertulia` command."""

from tertulia.site.cli import main

main()
