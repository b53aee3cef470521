#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2154
# Judges what arm64/scenario left on each machine. Rates and times mean nothing under emulation.

load ../cli/common

GUEST=$BUILD/arm64-guest
PATH=/usr/lib/llvm-19/bin:$PATH

# on_each FUNCTION [ARGUMENT]...
on_each() {
	for MACHINE in $ARM64_MACHINES; do
		echo "on $MACHINE: $*"
		RESULTS=$BUILD/vm/$MACHINE/results
		"$@"
	done
}

succeeded() { # NAME...
	local name
	for name; do
		[[ $(<"$RESULTS/$name.status") == 0 ]] || { tail "$RESULTS/$name".{out,err,status} && return 1; }
	done
}

# report_is NAME CONDITION: `calls(f)` counts the branches to the start of a function.
report_is() {
	succeeded "$1"
	brrec report --format json --top 0 --symfs "$RESULTS/../root" "$RESULTS/$1.data" >report.json
	# shellcheck disable=SC2016
	assert_json report.json 'def calls($f): [.edges[] |
		select(.to_symbol == $f and .to_offset == 0 and .from_symbol != $f).count] | add;'"$2"
}

printed() { # NAME CONDITION
	succeeded "$1"
	assert_json "$RESULTS/$1.out" "$2"
}

@test "arm64 reads a recording as this machine does" {
	local input=(--symfs "$BUILD/vm/power10/root" "$BUILD/vm/power10/results/call.data")
	qemu-aarch64 "$GUEST/brrec" report --format json --top 0 "${input[@]}" >arm.json
	assert_json arm.json '.types.CALL > 100'
	assert_same arm.json <(brrec report --format json --top 0 "${input[@]}")
	assert_same <(qemu-aarch64 "$GUEST/brrec" script "${input[@]}") <(brrec script "${input[@]}")
}

@test "probe offers look-ahead" {
	on_each printed probe '.arch == "aarch64" and .lookahead.available'
}

@test "what the CPU is given is allocated, and names no register or address that was overlooked" {
	qemu-aarch64 -cpu max "$GUEST/fuzz" words 1000000 >claims
	run -0 "$PYTHON" "$BATS_TEST_DIRNAME/arm64/check_words.py" <claims
	((output > 100000))
}

@test "random programs run as on the CPU, and touch nothing of brrec's" {
	on_each printed fuzz '.instructions > 100000 and .faults > 0'
}

@test "stacks of Debian 13's python3 and C library equal single-stepping" {
	on_each printed shallow '.checked >= 4000 and .["unsupported instruction"] == 0'
	on_each printed deep '.checked >= 2000'
}

@test "so do those of the loader, whose atomics are exclusives" {
	on_each printed loader '.checked >= 1000'
}

@test "under 1% of python3's stacks are cut short" {
	on_each report_is python '.samples >= 100 and ([.short_stacks[]] | add // 0) < .samples / 100'
}

@test "both triggers find a ratio of 3:1, as does an ordinary user" {
	for name in clock-ratio timer-ratio nobody; do
		on_each report_is $name 'calls("often") / calls("seldom") | . > 2.8 and . < 3.2'
	done
	on_each report_is clock-ratio '(.types | keys) == ["CALL"]'
}

@test "stacks go on through handlers, and past a call that was not foreseen" {
	for name in {clock,timer}-{raised,nested,suspended,jumping,seldom-unforeseen}; do
		on_each report_is "$name" '([.short_stacks[]] | add // 0) < .samples / 5 and
			calls("never") == null and (calls("before_call") / calls("after_call") | . > 0.8 and . < 1.25)'
	done
	on_each report_is clock-raised '.types.IRQ > 0 and .types.ERET > 0'
}

@test "each filter gives just its types" {
	for pair in call:CALL any_call:CALL,IND_CALL ind_call:IND_CALL ind_jmp:IND any_ret:RET cond:COND; do
		on_each report_is "${pair%:*}" "(.types | keys | join(\",\")) == \"${pair#*:}\""
	done
}

@test "-j stack unwinds through signed return addresses" {
	on_each report_is stack 'calls("main") > 0.9 * .samples and calls("often") > 0 and
		any(.edges[]; .from_symbol == "often" and .to_symbol == "add")'
}

counted_as_printed() { # NAME...
	local name
	for name; do
		report_is "$name" ".exact and calls(\"counted\") == $(<"$RESULTS/$name.out")"
	done
}

@test "--exact finds the counts themselves, with perf events and without" {
	on_each report_is exact-ratio '.exact and calls("often") == 3000 and calls("seldom") == 1000'
	on_each report_is exact-python '.exact and .branches > 1000000'
	on_each counted_as_printed registers-counts-{alone,mutex,spin-waits,raised,deadline} \
		event-counts-{alone,forks,mutex,spin-waits,raised,await-ticks,faults,deadline,remapped} \
		event-counts-{atomic-loop,mapped-twice,written-file,moved}
}

@test "-p attaches, and the server notices nothing" {
	on_each report_is attached '.branches > 0'
	on_each report_is exact-attached '.branches > 0'
	on_each succeeded server
}

@test "there is no EINTR and no short transfer" {
	on_each succeeded {clock,timer,exact}-{calls,ignored-signals,handled-signals,broken-pipes,transfers} \
		{clock,timer}-short-waits
}

@test "the call that a thread is in is mended, and no other" {
	on_each succeeded same-place signals-in-a-row loop-after-call cut-write
}

@test "job control works, and the program runs on after kill -9" {
	on_each succeeded {clock,timer,exact}-{job-control,kills}
}

runs_on_32_bits() {
	assert_equal "$(<"$RESULTS/old.status")" 5
	assert_contains "$(<"$RESULTS/old.err")" "is a 32-bit program"
}

@test "a 32-bit program runs on, with a message" {
	on_each runs_on_32_bits
}

feeds_optimisers() { # NAME
	local export=(brrec export --symfs "$RESULTS/../root" --binary "$GUEST/ratio" "$RESULTS/$1.data")
	"${export[@]}" --format llvm -o raw
	llvm-profgen --binary="$GUEST/ratio" --unsymbolized-profile=raw --use-offset=0 --format=text -o profile
	grep -q '^often:[1-9]' profile
	"${export[@]}" --format bolt -o edges
	perf2bolt --pa -p edges -o fdata "$GUEST/ratio"
	grep -qE '^1 main [0-9a-f]+ 1 often 0 0 [1-9]' fdata
	llvm-bolt "$GUEST/ratio" -o bolted -data fdata -reorder-blocks=ext-tsp -reorder-functions=cdsort
	assert_equal "$(qemu-aarch64 -L "$RESULTS/../root" ./bolted 1000)" "$(<"$RESULTS/exact-ratio.out")"
}

@test "BOLT and llvm-profgen take the exports, and the BOLTed program runs" {
	on_each feeds_optimisers ratio
	on_each feeds_optimisers exact-ratio
}
