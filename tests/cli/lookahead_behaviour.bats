#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# The program cannot tell that it is recorded, whatever happens to brrec.
# shellcheck disable=SC2030,SC2031

load lookahead

is_undisturbed() {
	record -q -F 2000 undisturbed "$@"
}

@test "sampling causes no EINTR and no short transfer" {
	in_every_way is_undisturbed calls 60
}

@test "ignored signals cause no EINTR, no short transfer and no endless wait" {
	in_every_way is_undisturbed ignored-signals 3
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

# Prints how a command ended: its status, or minus its signal.
ending_of() {
	"$PYTHON" -c 'import subprocess, sys; print(subprocess.call(sys.argv[1:]))' "$@"
}

ends_alike() {
	ulimit -c 0
	assert_equal "$(ending_of "${RECORD[@]}" -q sh -c 'exit 42')" 42
	# shellcheck disable=SC2016
	for number in 5 9 11; do
		assert_equal "$(ending_of "${RECORD[@]}" -q sh -c 'kill -$0 $$' "$number")" "-$number"
	done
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

count_lines() { # PATTERN FILE...
	awk -v pattern="$1" '$0 ~ pattern { count++ } END { print count + 0 }' "${@:2}"
}

has_lines() { # FILE COUNT
	[[ -e $1 ]] && (($(wc -l <"$1") >= $2))
}

# Sets RECORDER and PROGRAM. The job has a process group of its own, as under a terminal.
start_job() { # TIDIES [OPTION]...
	set -m
	"${RECORD[@]}" -F 1000 "${@:2}" undisturbed job "$1" >said 2>complaints &
	RECORDER=$!
	set +m
	await has_lines said 1
	read -r PROGRAM <said
	note_started "$RECORDER" "$PROGRAM"
}

cpu_ticks() {
	awk '{ print $14 + $15 }' "/proc/$1/stat"
}

has_used_more() { # PID TICKS
	(($(cpu_ticks "$1") > $2))
}

runs_on() {
	await has_used_more "$1" $(($(cpu_ticks "$1") + 3))
}

suspends_and_resumes() {
	start_job "$1"
	for round in 1 2; do
		kill -TSTP -- "-$RECORDER"
		await is_stopped "$RECORDER"
		is_stopped "$PROGRAM"
		assert_equal "$(count_lines tidied said)" $((round * $1))
		kill -CONT -- "-$RECORDER"
		runs_on "$PROGRAM"
	done
	kill "$PROGRAM"
	wait -f "$RECORDER"
	assert_equal "$(count_lines resumed said)" $((2 * $1))
	report_is '.complete and .samples > 0'
}

@test "Ctrl-Z stops the job, and fg continues it" {
	in_every_way suspends_and_resumes 0
}

@test "a program's own Ctrl-Z handler runs before the job stops" {
	in_every_way suspends_and_resumes 1
}

stops_alone() {
	local ticks
	start_job 0
	kill -STOP "$PROGRAM"
	sleep 0.3
	ticks=$(cpu_ticks "$PROGRAM")
	sleep 0.1
	assert_equal "$(cpu_ticks "$PROGRAM")" "$ticks"
	is_going "$RECORDER"
	kill -CONT "$PROGRAM"
	runs_on "$PROGRAM"
	kill "$PROGRAM"
	wait "$RECORDER"
}

@test "SIGSTOP stops the program alone, until SIGCONT" {
	in_every_way stops_alone
}

survives_kills() {
	PROGRAMS=$OPEN "$ROOT/tests/kill-recorder" 12 "${RECORD[@]}"
}

@test "the program runs on after kill -9 of brrec" {
	in_every_way survives_kills
}

has_samples() {
	brrec report --format json brrec.data 2>/dev/null | jq -e '.samples > 0' | grep -q true
}

leaves_readable_file() {
	start_job 0
	await has_samples
	kill -KILL "$RECORDER"
	runs_on "$PROGRAM"
	kill "$PROGRAM"
	report_is '.complete == false and .branches > 0'
	brrec convert -i brrec.data -o mended.data
	assert_equal "$(DATA=mended.data perf_script -F tid | wc -l)" "$(jq .samples report.json)"
}

@test "after kill -9 the file reads, and convert makes one that perf opens" {
	in_every_way leaves_readable_file
}

outlives_output() { # CAUSE
	local status=0
	await grep -q "$1" complaints
	run ! is_traced "$PROGRAM"
	runs_on "$PROGRAM"
	kill "$PROGRAM"
	wait "$RECORDER" || status=$?
	assert_equal "$status" 125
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

# Sets SERVER, and PIDS to its two processes.
start_server() {
	"${AS[@]}" undisturbed server >pids &
	SERVER=$!
	await has_lines pids 1
	PIDS=$(<pids)
	note_started "${PIDS%,*}" "${PIDS#*,}"
}

end_server() {
	touch end
	wait "$SERVER"
}

need_attaching() {
	local scope=/proc/sys/kernel/yama/ptrace_scope
	[[ ! -e $scope || $(<$scope) == 0 ]] || skip "Yama forbids an ordinary user to attach"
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
	start_job 0 -D 100 --duration 0.3
	await grep -q 'wrote' complaints
	run ! is_traced "$PROGRAM"
	runs_on "$PROGRAM"
	kill "$PROGRAM"
	wait "$RECORDER"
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
