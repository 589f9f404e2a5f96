from emit.cli import main

raise SystemExit(main())
