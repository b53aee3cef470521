# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154
# Loaded by every test file. Each test starts in an empty folder of its own, with brrec on PATH.

bats_require_minimum_version 1.5.0

ROOT=$(realpath "$BATS_TEST_DIRNAME/../..")
BUILD=${BUILD:-$ROOT/build}
PROGRAMS=$BUILD/tests/programs
TOOLS=$BUILD/tests/tools
PYTHON=/usr/bin/python3
PATH=$BUILD:$PATH

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# need COMMAND...: skips the test unless all are installed.
need() {
	local command
	for command; do
		command -v "$command" >/dev/null || skip "$command is not installed"
	done
}

need_root() {
	((EUID == 0)) || skip "needs root"
}

need_recordings() {
	[[ -d ${BRREC_RECORDINGS:-} ]] || skip "BRREC_RECORDINGS names no folder of real recordings"
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
	[[ $1 == "$2" ]] && return
	printf 'expected: %s\n  actual: %s\n' "$2" "$1" >&2
	return 1
}

# assert_contains TEXT PART
assert_contains() {
	[[ $1 == *"$2"* ]] && return
	printf 'expected to find: %s\nin: %s\n' "$2" "$1" >&2
	return 1
}

# assert_json FILE JQ_CONDITION [JQ_OPTION]...
assert_json() {
	jq -e "${@:3}" "$2" "$1" >/dev/null && return
	printf 'not true: %s\nof: %s\n' "$2" "$(head -c 2000 "$1")" >&2
	return 1
}
