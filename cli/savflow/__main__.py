from savflow.commands.app import main

main()
