# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# Checks look-ahead's stacks of a program at fixed addresses, against objdump and single-stepping.

build_fixed() { # SOURCE [FLAG]...
	need cc objdump
	cc -O2 -D_GNU_SOURCE -no-pie -fno-pie -o fixed "$ROOT/tests/programs/$1" "${@:2}"
	objdump -d --no-show-raw-insn fixed >"$HERE/fixed.s"
}

# Prints the types found, if every branch is real.
checked_types() { # [GAPLESS]
	perf_script -F brstack >stacks
	awk -v gapless="${1:-0}" -f "$BATS_TEST_DIRNAME/check_branches.awk" "$HERE/fixed.s" stacks >types
	LC_ALL=C sort types | paste -sd ' '
}

# Leaves the program, its disassembly, and the addresses that a few rounds of it step through.
step_through() { # PROGRAM SCENARIO ROUNDS
	build_fixed "$1.c" -static
	"$TOOLS/step" ./fixed "${@:2}" >steps
}

# A round has next to no user time, so on a busy machine more of them may be needed.
record_rounds() { # SCENARIO ROUNDS
	local times
	for times in 1 3 9; do
		record -q -F "${RATE:-1000}" "$HERE/fixed" "$1" $((times * $2))
		(($(count_pauses) < 20)) || break
	done
}

# Start-up reads the number of rounds, and so differs: the stacks count from FUNCTION's first on.
agrees_with_steps() { # FUNCTION SCENARIO ROUNDS
	local begin checked
	record_rounds "${@:2}"
	begin=$(awk -v name="<$1>:" '$2 == name { sub(/^0+/, "0x", $1); print $1 }' "$HERE/fixed.s")
	perf_script -F brstack | sed "0,/$begin/d" >stacks
	checked=$(awk -f "$BATS_TEST_DIRNAME/lookahead_steps.awk" "$HERE/fixed.s" "$HERE/steps" stacks)
	((checked >= 3))
}
