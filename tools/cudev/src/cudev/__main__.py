from cudev.cli import main

main()
