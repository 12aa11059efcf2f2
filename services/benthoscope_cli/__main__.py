from benthoscope_cli.main import main

main()
