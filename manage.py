#!/usr/bin/env python
from lensgrading.cli import main

if __name__ == "__main__":
    main()
