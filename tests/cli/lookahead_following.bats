#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# Stacks go on through system calls, and code gets the share that is its due.

load lookahead
load lookahead_oracles

fills_stacks() {
	agrees_with_steps after_nothing results 150000
	awk 'NF == 256 { full++ } END { exit !(full > 0.7 * NR) }' stacks
}

@test "stacks go on through system calls, as single-stepping does" {
	step_through blind_spots results 120
	in_every_way fills_stacks
}

@test "the check itself notices a missing branch" {
	step_through blind_spots results 120
	agrees_with_steps after_nothing results 150000
	awk 'NF == 256 { $100 = ""; print }' stacks >damaged
	run -1 awk -f "$BATS_TEST_DIRNAME/lookahead_steps.awk" fixed.s steps damaged
}

counts_five_alike() {
	record -q -F 500 blind_spots five 400
	calls_are 'length == 5 and max <= 1.15 * min' '^after_'
}

@test "functions behind a system call, a clock, rdtsc and a long copy are counted alike" {
	in_every_way counts_five_alike
}

@test "a stack that is open while its thread waits is written when the recording ends" {
	record -q -F 10000 --depth 2000 --duration 0.7 blind_spots nap 1000
	report_is '.short_stacks.end_of_recording == 1'
}

@test "a stack ends before the code in it is unmapped" {
	record -q -F 5000 blind_spots passing-code 300
	report_is '.short_stacks.code_unmapped > 0'
}

@test "a budget that binds in one of two loops leaves them equal shares" {
	record -q --overhead 2 blind_spots uneven-pauses 1000
	assert_equal "$(perf_script -F period | sort -u | wc -l)" 1
	report_is '([.edges[] | select(.from_symbol == "many_pages").count] | add) / .branches |
		. > 0.3 and . < 0.7'
}

is_undisturbed() {
	record -q -F 2000 transfers "$@"
}

@test "no kind of transfer returns early, for a tick or an ignored signal" {
	transfers pestered 1
	in_every_way is_undisturbed alone 3
	in_every_way is_undisturbed pestered 2
}

@test "a call that starts over gets to its end among ignored signals" {
	in_every_way is_undisturbed allocation 200
}

# Interrupted at this rate, nearly every one would be cut.
@test "the timer leaves a thread alone in its calls, once it has caught it in one" {
	choose_way timer
	record -q -F 5000 transfers messages 100 >count
	(($(<count) <= 10))
}

# Prints how many stacks a command gives at 1,000 Hz, and its user and system time in ms.
stacks_and_times() { # COMMAND...
	# shellcheck disable=SC2016
	record -q -F 1000 bash -c 'TIMEFORMAT="%3U %3S" && time "$@"' - "$@" 2>said
	echo "$(count_pauses) $(tail -n 1 said | awk '{ print $1 * 1000, $2 * 1000 }')"
}

@test "the timer samples the user time between calls, however close they come" {
	choose_way timer
	read -r stacks user _ < <(stacks_and_times detours seldom-unforeseen 4000000)
	echo "$stacks stacks in $user ms"
	((stacks > user / 2 && stacks < 2 * user))
}

@test "but not the time within them" {
	choose_way timer
	read -r stacks user system < <(stacks_and_times dd if=/dev/urandom of=/dev/null bs=16k count=20000 status=none)
	echo "$stacks stacks in $user + $system ms"
	((system > 100 && stacks < user + system / 5))
}
