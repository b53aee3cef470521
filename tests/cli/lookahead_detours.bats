#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# Stacks reach their depth, with no gap, when a signal or chance sends the thread elsewhere.

load lookahead
load lookahead_oracles

export RATE=10000

short_share_is() { # CONDITION
	report_is "([.short_stacks[]] | add // 0) / .samples | $1"
}

follows_handlers() { # SCENARIO
	agrees_with_steps before_call "$1" 5000
	short_share_is '. < 0.1'
}

@test "a stack goes into the handler of a signal that its call brings, and back" {
	step_through detours raised 60
	in_every_way follows_handlers raised
}

@test "so it does with two signals at once" {
	step_through detours nested 60
	in_every_way follows_handlers nested
}

@test "so it does when the call fails for the signal" {
	step_through detours suspended 60
	in_every_way follows_handlers suspended
}

@test "so it does when the handler jumps out" {
	step_through detours jumping 60
	in_every_way follows_handlers jumping
}

@test "an ignored signal leaves no mark on a stack" {
	step_through detours ignored 60
	in_every_way follows_handlers ignored
}

@test "a handler is counted as often as the code around its signal, and BOLT finds no gap" {
	PATH=/usr/lib/llvm-19/bin:$PATH
	need perf2bolt
	build_fixed detours.c -Wl,--emit-relocs
	record_rounds raised 40000
	calls_are 'length == 3 and max <= 1.08 * min' '^(before_call|in_handler|after_call)$'
	report_is 'any(.edges[]; .type == "IRQ" and .to_symbol == "work" and .to_offset == 0)'
	brrec export --format bolt -o edges
	run -0 perf2bolt --pa -p edges -o fdata fixed
	assert_contains "$output" "traces mismatching disassembled function contents: 0"
	run -0 perf2bolt -p brrec.data -o fdata fixed
	assert_contains "$output" "traces mismatching disassembled function contents: 0"
}

has_no_gaps() { # SCENARIO ROUNDS
	record_rounds "$@"
	checked_types gapless >/dev/null
	calls_are 'length == 2 and max <= 1.2 * min' '^(before|after)_call$'
}

has_full_stacks() { # SCENARIO ROUNDS
	has_no_gaps "$@"
	short_share_is '. < 0.1'
}

@test "a call that a handler interrupts is followed as it starts again" {
	build_fixed detours.c -static
	has_full_stacks restarted 2000
	report_is 'any(.edges[]; .type == "ERET" and (.to_symbol | test("read")))'
}

# One round in ten thousand has a signal, but one in hundreds of those whose calls are followed.
leaves_handler_out() {
	has_full_stacks pestered 500000
	report_is '(.types.IRQ // 0) == 0'
}

@test "a timer's signals neither cut a stack short nor fill it" {
	build_fixed detours.c -static
	in_every_way leaves_handler_out
}

@test "a timer's handler that never returns leaves no gap" {
	build_fixed detours.c -static
	in_every_way has_no_gaps preempted 500000
}

@test "a stack that its thread did not take is taken again" {
	build_fixed detours.c -static
	in_every_way has_full_stacks seldom-unforeseen 500000
}

@test "but only once, so that a common cause is told" {
	run -0 record -F 2000 detours often-unforeseen 500000
	assert_contains "$output" diverged
	short_share_is '. > 0.5'
}

gives_up_on_call() {
	record -q -F 3000 detours stranded 120
	report_is '.short_stacks.diverged > 0'
	worked_in without_calls
}

@test "a stack whose call never comes does not stay open among signals" {
	in_every_way gives_up_on_call
}
