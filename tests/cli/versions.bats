#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# What one release wrote, every later one reads whole. tests/recordings holds recordings of
# examples/stack-machine in each format version: add to them, and never change one.
# The digests are of what `perf script -F brstack` printed for them.

load common

reads_whole() { # FILE DIGEST JQ_CONDITION
	brrec report --format json "$ROOT/tests/recordings/$1" >report.json
	assert_json report.json ".complete and .arch == \"x86_64\" and .engine == \"lookahead\" and $3"
	assert_equal "$(brrec script -F brstack "$ROOT/tests/recordings/$1" | grep -o '0x[^ ]*' | sha256sum)" "$2  -"
}

@test "version 1, file mode" {
	reads_whole v1-file.data 1f5aa214070ef2858780916f1ff2f495574c4a952a46dab866d7dd964d7cc668 \
		'.samples == 5 and .filter == "any,u" and
		 .types == {COND: 1, UNCOND: 95, IND: 42, CALL: 11, RET: 11}'
}

@test "version 1, pipe mode" {
	reads_whole v1-pipe.data 5eb4494d34a834639b96d6d984303e1cbe25e560302a71a9066ab0bc43278968 \
		'.samples == 3 and .filter == "call,cond,u" and .types == {COND: 1, CALL: 7}'
}
