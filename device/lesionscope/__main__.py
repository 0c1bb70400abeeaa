from lesionscope.cli import main

main()
