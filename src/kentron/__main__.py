from kentron.cli.app import main

main()
