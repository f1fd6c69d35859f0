from keelback.cli import main

raise SystemExit(main())
