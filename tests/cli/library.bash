# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Executables with chosen function names, for synthetic recordings to point into.

# library FILE NAME...: a shared object with a function of 256 bytes for each name.
library() {
	local name
	for name in "${@:2}"; do
		printf '.text\n.type "%s", @function\n"%s": .fill 256, 1, 0\n.size "%s", 256\n' \
			"$name" "$name" "$name"
	done | cc -shared -nostdlib -Wl,--build-id -x assembler -o "$1" -
}

# The place of the first function in the file.
library_text_offset() {
	objdump -h "$1" | awk '$2 == ".text" { print "0x" $6 }'
}
