from lensgrading.cli import main

main()
