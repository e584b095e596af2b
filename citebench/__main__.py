from citebench.cli.main import main

main()
