#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2154,SC2016
# brrec report on real programs and real hardware's recordings, against independent answers.

load common

record() { # ARGUMENT...
	[[ $(uname -m) == x86_64 ]] || skip "look-ahead needs x86-64"
	brrec record -q --engine lookahead -F 1000 "$@" >/dev/null
}

@test "every count of the real recordings" {
	need_recordings
	local checked=0
	while IFS=$'\t' read -r file samples entries empty mispredicted cross_2m cross_4k kind _; do
		[[ $kind == CoreSight* ]] && continue
		run --separate-stderr brrec report --format json --top 1 "$BRREC_RECORDINGS/$file"
		local expected="$file $samples $entries ${empty/-/0} ${mispredicted/-/0} ${cross_2m/-/0} ${cross_4k/-/0}"
		assert_equal "$file $(jq -r '[.samples, .entries, .empty, .mispredicted // 0, .cross_2m,
			.cross_4k] | join(" ")' <<<"$output")" "$expected"
		assert_equal "$file $status" "$file $((entries == 0))"
		checked=$((checked + 1))
	done < <(tail -n +2 "$BRREC_RECORDINGS/answers.tsv")
	((checked > 0))
}

@test "stacks that perf made of ETM trace have no mispredictions, and no hardware index" {
	need_recordings
	for file in "$BRREC_RECORDINGS"/etm-injected-{arm64-kernel,hwidx}.data; do
		brrec report --format json "$file" >out.json
		assert_json out.json '.branches > 0 and .mispredicted == null and .hw_idx == null'
	done
}

@test "tracepoints are counted by event" {
	need_recordings
	run -1 brrec report "$BRREC_RECORDINGS/nobranch-tracepoints-11-events.data"
	assert_contains "$output" "285  sched:sched_switch"
}

@test "shares equal those of perf report" {
	need perf "$PYTHON"
	record "$PYTHON" -c 'import json; [json.loads(json.dumps(list(range(i)))) for i in range(600)]'
	perf report -i brrec.data -b --stdio --sort addr_from,addr_to 2>/dev/null |
		sed -nE 's/^ *([A-Z_0-9]+): *([0-9.]+)%$/\1 \2/p' | sort >perf.txt
	brrec report --format csv | awk -F, 'NR > 1 && $2 > 0 { print $1, $3 * 100 }' | sort >brrec.txt
	(($(wc -l <perf.txt) >= 8))
	join -a 1 -a 2 perf.txt brrec.txt | awk '
		NF != 3 || $2 - $3 > 0.0501 || $3 - $2 > 0.0501 { print "differs: " $0; bad = 1 }
		END { exit bad }'
}

@test "taken ratios, lines and targets of a program in which they are known" {
	record "$PROGRAMS/known_ratios"
	brrec report --by line --format json >out.json
	assert_json out.json '.impossible_ranges == 0 and .ranges > 1000'
	grep -n 'taken: ' "$ROOT/tests/programs/known_ratios.c" | sed -E 's/:.*taken: ([0-9.]+).*/ \1/' >known
	assert_equal "$(wc -l <known)" 3
	while read -r line ratio; do
		assert_json out.json '.lines | map(select(.from_symbol == "decide" and .from_line == $line and
			(.from_file | endswith("known_ratios.c")))) | length == 1 and (.[0].taken_ratio - $ratio | fabs) < 0.02' \
			--argjson line "$line" --argjson ratio "$ratio"
	done <known

	brrec report --by target --format json >out.json
	assert_json out.json '.sites[0] | .from_symbol == "main" and .type == "IND_CALL" and
		[.targets[].to_symbol] == ["often", "seldom"] and (.targets[0].share - 0.75 | fabs) < 0.02'
}

@test "concurrent copies of a PIE make the edges that objdump shows" {
	need objdump
	record sh -c '"$0" 10000000 & "$0" 10000000; wait' "$PROGRAMS/known_ratios"
	read -r from to < <(objdump -d --no-show-raw-insn "$PROGRAMS/known_ratios" |
		awk '$2 == "call" && $4 == "<decide>" { sub(":", "", $1); print $1, $3 }')
	brrec report --by thread --comm known_ratios --format json >out.json
	assert_json out.json '(.threads | length) == 2 and (.edges | map(select(.to_symbol == "decide" and
		.type == "CALL") | [.from, .to]) == [[$from, $to]])' --arg from "0x$from" --arg to "0x$to"
}

@test "every view adds up to the totals" {
	need "$PYTHON"
	record "$PYTHON" -c 'sum(i * i for i in range(500000))'
	for view in edge line function object thread; do
		brrec report --by $view --format json >out.json
		assert_json out.json '[.branches, .cond_fwd, .cond_bwd, .cross_4k, .cross_2m] == (.[$view + "s"] |
			map([.count // .branches, .cond_fwd, .cond_bwd, .cross_4k, .cross_2m]) | transpose | map(add))' \
			--arg view $view
	done
}
