from viver.main import main

main()
