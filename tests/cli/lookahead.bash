# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154
# For the look-ahead tests, which run as more than one user and under both triggers.

load common

NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups)
MODE=(--engine lookahead)
BRISKLY=(-F 1000)

# The checkout may be closed to another user, so all that they run is copied to an open folder.
setup_file() {
	OPEN=$(mktemp -d /tmp/brrec-test.XXXXXX)
	export OPEN
	chmod 755 "$OPEN"
	cp "$BUILD/brrec" "$PROGRAMS"/{blind_spots,changing_code,deny,detours,every_branch,many_tasks} \
		"$PROGRAMS"/{changed_memory,known_counts,open_calls,transfers,undisturbed} "$OPEN"
	chmod 755 "$OPEN"/*
}

teardown_file() {
	rm -rf "$OPEN"
}

setup() {
	[[ $(uname -m) == x86_64 ]] || skip "these programs are x86-64's; make test-vm covers arm64"
	need jq perf
	PATH=$OPEN:$PATH
	HERE=$OPEN/$BATS_SUITE_TEST_NUMBER
	mkdir -m 777 "$HERE"
	cd "$HERE" || return
	choose_way own
}

# Ends what a failed test left running.
teardown() {
	local pid
	[[ -n ${BATS_TEST_COMPLETED:-} || ! -e ${HERE:-}/started ]] && return
	while read -r pid; do
		[[ $(readlink "/proc/$pid/cwd") != "$HERE"* ]] || kill -KILL "$pid"
	done <"$HERE/started"
}

note_started() { # PID...
	printf '%s\n' "$@" >>"$HERE/started"
}

need_other_user() {
	need_root
	need setpriv
}

# Sets AS, which runs a command as that way's user, and RECORD.
choose_way() {
	WAY=$1
	AS=()
	[[ $WAY == own || $EUID != 0 ]] || AS=("${NOBODY[@]}")
	RECORD=("${AS[@]}")
	[[ $WAY != timer ]] || RECORD+=(deny perf_event_open)
	RECORD+=(brrec record "${MODE[@]}")
}

# in_every_way FUNCTION [ARGUMENT]...: runs it at once, each time in a new folder, as the present
# user; as an ordinary one if that is root; and as an ordinary one without perf_event_open.
in_every_way() {
	local way ways=(own timer) failed=0
	local -A jobs
	((EUID != 0)) || ways+=(ordinary)
	for way in "${ways[@]}"; do
		(
			trap - DEBUG
			trap 'echo "failed at line $LINENO: $BASH_COMMAND"' ERR
			cd "$(mktemp -d "$HERE/$way.XXX")" || exit
			chmod 777 .
			choose_way "$way"
			"$@"
		) >"$HERE/$way.log" 2>&1 3>&- &
		jobs[$way]=$!
	done
	for way in "${ways[@]}"; do
		wait "${jobs[$way]}" || { failed=1 && sed "s/^/$way: /" "$HERE/$way.log"; }
	done
	return "$failed"
}

# A sanitised brrec looks for leaks by tracing itself, and fails where ptrace is denied.
spare_leak_check() {
	export LSAN_OPTIONS=detect_leaks=0
}

record() {
	timeout -k 5 120 "${RECORD[@]}" "$@"
}

# await COMMAND...: until it succeeds, for up to a minute.
await() {
	local deadline=$((SECONDS + 60))
	until "$@"; do
		((SECONDS < deadline)) || { echo "never true: $*" && return 1; }
		sleep 0.02
	done
}

status_field() { # PID NAME
	awk -v name="$2:" '$1 == name { print $2 }' "/proc/$1/status"
}

is_stopped() {
	[[ $(status_field "$1" State) == [Tt] ]]
}

is_going() {
	[[ $(status_field "$1" State) == [RSD] ]]
}

is_traced() {
	[[ $(status_field "$1" TracerPid) != 0 ]]
}

perf_script() {
	perf script --force -i "${DATA:-brrec.data}" "$@"
}

# The stacks, without their repeats.
count_pauses() {
	brrec script -i brrec.data -F tid,time | uniq | wc -l
}

# report_is CONDITION [REPORT_OPTION]...
report_is() {
	brrec report --format json --top 0 "${@:2}" "${DATA:-brrec.data}" >report.json </dev/null
	assert_json report.json "$1"
}

# worked_in SYMBOL [REPORT_OPTION]...: most branches are in that function, so mappings are right.
worked_in() {
	report_is ".branches > 0 and
		([.edges[] | select(.from_symbol == \"$1\").count] | add) > .branches / 2" "${@:2}"
}

# calls_are CONDITION PATTERN: of the list of how often each function with such a name was called.
calls_are() {
	report_is "[.edges[] | select(.type == \"CALL\" and (.to_symbol // \"\" | test(\"$2\")))] |
		group_by(.to_symbol) | map(map(.count) | add) | $1"
}
