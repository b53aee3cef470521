#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# What look-ahead records, against the disassembly.

load lookahead
load lookahead_oracles

ALL_TYPES="CALL COND IND IND_CALL RET UNCOND"

@test "each filter gives real branches of just its types" {
	build_fixed every_branch.S
	while read -r filter types; do
		record -q -F 2000 -j "$filter" ./fixed
		assert_equal "$filter: $(checked_types)" "$filter: $types"
	done <<-END
		any $ALL_TYPES
		u $ALL_TYPES
		any_call CALL IND_CALL
		call CALL
		ind_call IND_CALL
		ind_jmp IND
		any_ret RET
		cond COND
		cond,ind_jmp,u COND IND
		any_call,any_ret CALL IND_CALL RET
	END
}

knows_every_edge() {
	record -q -F 2000 "$HERE/fixed"
	assert_equal "$(checked_types gapless)" "$ALL_TYPES"
	nm "$HERE/fixed" | awk 'NR == FNR { sub(/^0+/, "0x", $1); name[$1] = $3; next }
		{ for (i = 1; i <= NF; i++) {
			split($i, e, "/")
			if (name[e[1]] ~ /^(cond|jump|call)_/) print name[e[1]], name[e[2]]
		} }' - stacks | LC_ALL=C sort -u >edges
	diff - edges <<-END
		call_by_memory leaf
		call_by_register leaf
		call_direct leaf
		call_of_no_length after_call
		cond_backward round
		cond_forward even
		cond_loop cond_loop
		cond_rcx_zero jump_by_memory
		jump_by_memory next
		jump_by_register call_direct
		jump_direct call_direct
	END
}

@test "an assembly program gives exactly its edges, without gaps" {
	build_fixed every_branch.S
	in_every_way knows_every_edge
}

has_no_gaps() { # RECORD_ARGUMENT...
	record -q "$@"
	assert_equal "$(checked_types gapless)" "$ALL_TYPES"
	awk 'NF == 256 { full++ } END { exit !(full > 0.8 * NR && full >= 10) }' stacks
}

@test "a static, stripped C program gives real branches without gaps" {
	build_fixed sorting.c -static -s
	in_every_way has_no_gaps -F 2000 "$HERE/fixed"
}

@test "the check itself notices a wrong target, a wrong type and a gap" {
	build_fixed every_branch.S
	record -q -F 2000 ./fixed
	perf_script -F brstack | awk 'NF == 256' | tail -n 3 >stacks
	# shellcheck disable=SC2016
	for damage in '{ gsub(/\/0x4/, "/0x5") }' '{ sub(/RET/, "IND") }' \
		'{ gsub(/[^ ]*\/RET[^ ]*/, "") }'; do
		awk "$damage 1" stacks >damaged
		run -1 awk -v gapless=1 -f "$BATS_TEST_DIRNAME/check_branches.awk" fixed.s damaged
	done
}

@test "--depth counts branches before the filter, and the file says how it was made" {
	record -q -c 500000 --depth 40 many_tasks spin 30
	assert_equal "$(perf_script -F brstack | awk 'NF > most { most = NF } END { print most }')" 40
	assert_equal "$(perf_script -F period | sort -u | tr -d ' ')" 500000
	run -0 perf report --header-only -i brrec.data
	assert_contains "$output" "brrec_engine=lookahead, brrec_depth=40, brrec_trigger="

	record -q -F 2000 --depth 40 -j call every_branch
	perf_script -F brstack | awk '{ all += NF } END { exit !(all > 4 * NR && all < 10 * NR) }'
}

@test "what look-ahead cannot do is refused with the reason" {
	while IFS='|' read -r options reason; do
		# shellcheck disable=SC2086
		run -125 record $options touch ran
		assert_contains "$output" "$reason"
	done <<-END
		-j any,k|-j k: it runs only the program's own instructions
		-j any,hv|-j hv: it runs only
		-j in_tx|-j in_tx: a pause aborts
		-j abort_tx|-j abort_tx: a pause aborts
		-j any,counter|no hardware counters
		-j stack,cond|cannot go with -j cond
		-a|-a: it pauses chosen threads
		-C 0|-C: it pauses chosen threads
		-e page-faults|cannot sample on page-faults
		-F 100000|-F up to 20000
		-c 1000|-c counts nanoseconds
	END
	[[ ! -e ran && ! -e brrec.data ]]
}

lists_open_calls() {
	record -q -F 500 -j stack "$HERE/fixed"
	assert_equal "$(checked_types)" "CALL IND_CALL"
	nm "$HERE/named" | awk 'NR == FNR { sub(/^0+/, "0x", $1); name[$1] = $3; next }
		{ for (i = 1; i <= 4; i++) { split($i, e, "/"); printf "%s ", name[e[2]] }; print "" }' - stacks |
		sort | uniq -c | sort -rn | awk 'NR == 1 { print $2, $3, $4, $5 }' >commonest
	assert_equal "$(<commonest)" "inner middle outer main"
}

@test "-j stack lists the open calls of a stripped program without frame pointers" {
	build_fixed open_calls.c -fomit-frame-pointer
	cp fixed named
	strip fixed
	in_every_way lists_open_calls
}

@test "-j stack follows a position-independent program into its libraries" {
	record -q -F 500 -j stack open_calls
	report_is '[.edges[] | .from_symbol + ">" + .to_symbol] |
		contains(["_start>__libc_start_main", "main>outer", "outer>middle", "middle>inner"])'
}

# The program works, then loads a library that calls it back. With FORMER_FILE, that file lies
# where the library will, as the loader's cache does during start-up.
finds_late_caller() { # [FORMER_FILE]
	record -q -F 500 -j stack "$HERE/app" "$HERE/liblate.so" "$@"
	report_is '[.edges[] | .from_symbol + ">" + .to_symbol] | contains(["main>relay", "relay>work"])'
}

build_late_caller() {
	need cc
	cat >app.c <<-'C'
		#define _GNU_SOURCE
		#include <dlfcn.h>
		#include <fcntl.h>
		#include <sys/mman.h>
		#include <time.h>
		static void work(void) {
			for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;)
				for (long n = 1000000; n--;) __asm__ volatile("");
		}
		static char *page_of(void *address) { return (char *)((long)address & -4096); }
		int main(int argc, char **argv) {
			char *place = 0;
			if (argc > 2) {
				void *trial = dlopen(argv[1], RTLD_NOW);
				place = page_of(dlsym(trial, "relay"));
				dlclose(trial);
				mmap(place, 4096, PROT_READ, MAP_PRIVATE | MAP_FIXED, open(argv[2], O_RDONLY), 0);
			}
			work();
			if (place) munmap(place, 4096);
			void (*relay)(void (*)(void)) = dlsym(dlopen(argv[1], RTLD_NOW), "relay");
			relay(work);
			return place && place != page_of(relay);
		}
	C
	cc -o app app.c -ldl
	echo 'void relay(void (*work)(void)) { work(); }' | cc -xc - -shared -fPIC -o liblate.so
}

@test "-j stack finds a caller in a new library in which no tick falls" {
	build_late_caller
	in_every_way finds_late_caller
}

@test "and in one that lies where another file did" {
	build_late_caller
	in_every_way finds_late_caller "$HERE/app.c"
}

@test "-j stack survives a library that is cut short while it runs" {
	need cc
	cat >cut.c <<-'C'
		#include <unistd.h>
		static void before(long n) { while (n--) __asm__ volatile(""); }
		static void after(long n) { while (n--) __asm__ volatile(""); }
		/* The code stays, and the frame information behind it goes. */
		void run(int (*cut)(const char *, off_t), void (*end)(int)) {
			before(50000000);
			int status = cut("libcut.so", 8192);
			after(50000000);
			end(status);
		}
	C
	cc -shared -fPIC -Wl,-z,separate-code -o libcut.so cut.c
	echo 'void run(), truncate(), _exit(); int main(void) { run(truncate, _exit); }' |
		cc -w -xc - -o app -L. -lcut -Wl,-rpath,"$PWD"
	record -q -F 1000 -j stack ./app
	report_is '.complete and .samples > 0'
}

sees_the_new_code() {
	record -q -F 1000 changing_code "$1" 80
	perf_script -F comm,brstack |
		awk '{ for (i = 2; i <= NF; i++) if ($i ~ /^0x7000000.\/0x70000000\//) print $1, substr($i, 1, 10) }' |
		uniq >loops
	assert_equal "$(<loops)" $'first 0x70000003\nsecond 0x70000004'
}

@test "code that is rewritten in place is seen as it is now" {
	in_every_way sees_the_new_code rewritten
	in_every_way sees_the_new_code patched
}

sees_each_library() {
	cp "$HERE"/*.so .
	record -q -F 1000 changing_code reloaded 80
	worked_in first --comm first
	worked_in second --comm second
}

@test "a library that takes the place of a closed one gets its own branches" {
	need cc
	echo 'void first(long n) { while (n--) __asm__ volatile(""); }' | cc -O2 -shared -xc -o first.so -
	echo 'void second(long n) { while (n--) __asm__ volatile("nop"); }' | cc -O2 -shared -xc -o second.so -
	in_every_way sees_each_library
}
