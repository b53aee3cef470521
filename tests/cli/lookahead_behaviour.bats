#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# The program cannot tell that it is recorded, whatever happens to brrec.
# shellcheck disable=SC2030,SC2031

load lookahead
load jobs

is_undisturbed() {
	record -q -F 2000 undisturbed "$@"
}

@test "sampling causes no EINTR and no short transfer" {
	in_every_way is_undisturbed calls 60
}

@test "ignored signals cause no EINTR, no short transfer and no endless wait" {
	in_every_way is_undisturbed ignored-signals 3
}

ends_among_signals() { # OPTION...
	for _ in 1 2 3; do
		record -q "$@" --duration 0.4 transfers pestered-for 700
	done
}

@test "nor do they as the recording ends" {
	in_every_way ends_among_signals -F 1000
	in_every_way ends_among_signals --exact
}

@test "a wait whose time runs out while it is being restarted ends" {
	in_every_way is_undisturbed short-waits 500
}

@test "a transfer whose reader goes away ends as it would untraced" {
	undisturbed broken-pipes 1
	in_every_way is_undisturbed broken-pipes 0
	in_every_way is_undisturbed broken-pipes 1
}

@test "handled signals all arrive, and still interrupt calls" {
	in_every_way is_undisturbed handled-signals 300
}

keeps_sigcont() {
	is_undisturbed blocked-sigcont 60
	report_is '.samples >= 5'
}

@test "a pending SIGCONT is not lost, and sampling goes on meanwhile" {
	in_every_way keeps_sigcont
}

@test "the exit status and a fatal signal are the program's" {
	need "$PYTHON"
	in_every_way ends_alike
}

inherits_nothing() {
	# shellcheck disable=SC2016
	local look='many_tasks spin 30; ls /proc/self/fd; ulimit -n; nice
		grep -E "^(Sig(Blk|Ign)|Cpus_allowed):" /proc/self/status; grep Cpus_allowed: /proc/$$/status'
	ulimit -Sn 512
	timeout 120 "${AS[@]}" sh -c "$look" >alone
	record -q -F 2000 sh -c "$look" >recorded
	diff alone recorded
}

@test "descriptors, limits, priority, signal masks and affinity are unchanged" {
	in_every_way inherits_nothing
}

returns_with_program() {
	local daemon
	daemon=$(record -q -F 2000 sh -c 'undisturbed job >/dev/null 2>&1 & many_tasks spin 20; echo $!')
	note_started "$daemon"
	is_going "$daemon"
	run ! is_traced "$daemon"
	kill "$daemon"
}

@test "it returns when the program does, and lets a daemon run on" {
	in_every_way returns_with_program
}

@test "Ctrl-Z stops the job, and fg continues it" {
	in_every_way suspends_and_resumes 0
}

@test "a program's own Ctrl-Z handler runs before the job stops" {
	in_every_way suspends_and_resumes 1
}

@test "SIGSTOP stops the program alone, until SIGCONT" {
	in_every_way stops_alone
}

@test "the program runs on after kill -9 of brrec" {
	in_every_way survives_kills -F 5000
}

leaves_readable_file() {
	outlives_recorder
	brrec convert -i brrec.data -o mended.data
	assert_equal "$(DATA=mended.data perf_script -F tid | wc -l)" "$(jq .samples report.json)"
}

@test "after kill -9 the file reads, and convert makes one that perf opens" {
	in_every_way leaves_readable_file
}

outlives_full_disk() {
	RECORD=(prlimit --fsize=300000 "${RECORD[@]}")
	start_job 0 -z0
	outlives_output "File too large"
	report_is '.complete == false and .samples > 0'
}

@test "a full disk ends the recording, keeps the file readable, and lets the program run on" {
	in_every_way outlives_full_disk
}

outlives_reader() {
	mkfifo -m 666 pipe
	head -c 20000 pipe >/dev/null &
	start_job 0 -z0 -o pipe
	outlives_output "Broken pipe"
}

@test "a closed output ends the recording and lets the program run on" {
	in_every_way outlives_reader
}

@test "an output that nobody reads does not hold the program up" {
	record -q -z0 -F 5000 --depth 2700 -o - sh -c 'many_tasks spin 150; touch finished' |
		{ await test -e finished && cat >brrec.data; }
	worked_in work
}

has_three_processes() {
	record -q -F 1000 -p "$PIDS" --duration 0.2
	perf_script -F pid | tr -d ' ' | sort -u >seen
	grep -qx "${PIDS%,*}" seen && grep -qx "${PIDS#*,}" seen && has_lines seen 3
}

attaches_again() {
	start_server
	for _ in 1 2 3; do
		await has_three_processes
		worked_in serve --pid "${PIDS#*,}"
		assert_equal "$(count_lines 'TracerPid:.[^0]' "/proc/$SERVER"/task/*/status)" 0
	done
	end_server
}

@test "-p attaches to a server and its new children, detaches, and attaches again" {
	need_attaching
	in_every_way attaches_again
}

samples_one_thread() {
	local tid
	start_server
	tid=$(find "/proc/$SERVER/task" -mindepth 1 -maxdepth 1 -printf '%f\n' | sort -n | tail -n 1)
	record -q -F 1000 -t "$tid" sleep 0.4
	assert_equal "$(perf_script -F tid | tr -d ' ' | sort -u)" "$tid"
	worked_in serve
	end_server
}

@test "-t samples just that thread, for as long as a command runs" {
	need_attaching
	in_every_way samples_one_thread
}

ends_with_target() {
	start_server
	record -q -p "$PIDS" &
	await is_traced "${PIDS#*,}"
	end_server
	wait $!
}

@test "a recording of running processes ends when they do" {
	need_attaching
	in_every_way ends_with_target
}

keeps_to_window() {
	record -q -F 1000 -D 60000 many_tasks spin 20
	assert_equal "$(perf_script -F tid | wc -l)" 0
	outlives_window
	worked_in job
}

@test "-D delays sampling, and --duration lets the command run on" {
	in_every_way keeps_to_window
}

names_other_tracer() {
	start_job 0
	run -125 record -o other.data -p "$PROGRAM"
	assert_contains "$output" "cannot trace $PROGRAM: it is already traced by brrec ($RECORDER)"
	kill "$PROGRAM"
	wait "$RECORDER"
	run -125 record -o other.data -p "$PROGRAM"
	assert_contains "$output" "there is no process or thread $PROGRAM"
}

@test "a refused attach names the other tracer, or says that the process is gone" {
	in_every_way names_other_tracer
}

@test "a refused attach names the owner" {
	need_other_user
	start_server
	choose_way ordinary
	run -125 record -p "$SERVER"
	assert_contains "$output" "it belongs to another user, root (uid 0)"
	end_server
}

@test "a refused attach names Yama" {
	local scope=/proc/sys/kernel/yama/ptrace_scope
	[[ -e $scope && $(<$scope) == 1 ]] || skip "Yama's ptrace_scope is not 1"
	choose_way ordinary
	start_server
	run -125 record -p "$SERVER"
	assert_contains "$output" "Yama forbids it (kernel.yama.ptrace_scope is 1)"
	end_server
}

@test "so does one under an imitation of Yama, on any kernel" {
	need_root
	unshare --mount true || skip "no mount namespace can be made here"
	start_server
	spare_leak_check
	# shellcheck disable=SC2016
	run -125 unshare --mount sh -c 'mount -t tmpfs none /proc/sys/kernel &&
		mkdir /proc/sys/kernel/yama && echo 1 >/proc/sys/kernel/yama/ptrace_scope &&
		exec deny tracees brrec record --engine lookahead -p "$0"' "$SERVER"
	assert_contains "$output" "Yama forbids it (kernel.yama.ptrace_scope is 1)"
	assert_contains "$output" "sysctl kernel.yama.ptrace_scope=0"
	end_server
}
