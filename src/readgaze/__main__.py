from readgaze.cli import main

main()
