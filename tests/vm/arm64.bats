#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2154
# The arm64 build, under qemu-user, which has no perf_event_open: only reading and refusals.

load ../cli/common

arm_brrec() {
	qemu-aarch64 -L "$ARM_SYSROOT" "$BUILD/arm64/brrec" "$@"
}

@test "arm64 reads a recording as this machine does" {
	local input=(--symfs "$BUILD/vm/root" "$BUILD/vm/results/call.data")
	arm_brrec report --format json --top 0 "${input[@]}" >arm.json
	assert_json arm.json '.types.CALL > 100'
	brrec report --format json --top 0 "${input[@]}" | diff - arm.json
	arm_brrec script "${input[@]}" >arm.txt
	brrec script "${input[@]}" | cmp - arm.txt
}

@test "arm64 says that look-ahead is for x86-64" {
	run -125 arm_brrec record --engine lookahead true
	assert_contains "$output" "x86-64 only"
	arm_brrec probe --format json >probe.json
	assert_json probe.json '.arch == "aarch64" and (.lookahead.cause | test("x86-64 only"))'
}
