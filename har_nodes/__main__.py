from har_nodes.cli.main import main

main()
