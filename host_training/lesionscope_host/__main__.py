from lesionscope_host.cli import main

main()
