from glife.cli import main

main()
