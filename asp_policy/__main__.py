from asp_policy._cli import main

main()
