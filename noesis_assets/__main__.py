from noesis_assets.cli import main

main()
