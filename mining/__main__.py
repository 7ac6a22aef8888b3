"""`python -m mining` is the `alsobought` command."""

from mining.cli import main

raise SystemExit(main())
