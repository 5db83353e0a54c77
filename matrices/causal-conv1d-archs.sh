#!/usr/bin/env bash
# Its setup.py names nine architectures. With none named, torch's builder uses build.gpu_archs.
sed -i '/cc_flag = \[\]/!s/cc_flag\.append(.*/pass/' setup.py
