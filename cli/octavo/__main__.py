from octavo.main import main

main()
