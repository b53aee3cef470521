# SPDX-License-Identifier: GPL-2.0-only
# awk [-v gapless=1] -f check_branches.awk DISASSEMBLY STACKS
#
# Checks the output of `perf script -F brstack` against that of `objdump -d --no-show-raw-insn` for
# a program that is not relocated, and prints each type seen. Other objects' branches are skipped.

function fail(problem) {
	print "line " FNR ": " problem > "/dev/stderr"
	failed = 1
	exit 1
}

function type_of(mnemonic, operand) {
	if (mnemonic ~ /^call/) return operand ~ /^\*/ ? "IND_CALL" : "CALL"
	if (mnemonic ~ /^jmp/) return operand ~ /^\*/ ? "IND" : "UNCOND"
	if (mnemonic ~ /^ret/) return "RET"
	return mnemonic ~ /^(j|loop)/ ? "COND" : ""
}

function check_entry(from, to, type) {
	if (!(from in kind)) return
	if (type ~ /^(IRQ|ERET)$/ ? !(from in is_syscall) : kind[from] != type)
		fail(from " is '" kind[from] "', not " type)
	if (from in target && target[from] != to) fail(from " goes to " target[from] ", not " to)
	if (type == "RET" && to in kind && !(to in follows_call)) fail(from " returns to " to)
	if (length(to) == length(from) && !(to in kind)) fail(to " begins no instruction")
	seen[type]
}

# From one branch's target to the next branch, only a conditional one may be passed.
function check_between(address, from) {
	if (!(address in kind)) return
	for (; address != from; address = next_of[address])
		if (address == "" || (kind[address] != "" && kind[address] != "COND"))
			fail("a gap before " from)
}

NR == FNR {
	if ($1 !~ /^[0-9a-f]+:$/) next
	address = "0x" substr($1, 1, length($1) - 1)
	for (i = 2; $i ~ /^(notrack|bnd|repz|addr32|data16|rex\.W|cs|ds)$/; i++) continue
	kind[address] = type_of($i, $(i + 1))
	if (kind[address] ~ /^(CALL|UNCOND|COND)$/) target[address] = ($(i + 1) ~ /^0x/ ? "" : "0x") $(i + 1)
	if ($i == "syscall") is_syscall[address]
	# A signal's handler returns to where sigreturn's number is loaded.
	if (kind[previous] ~ /CALL/ || $(i + 1) == "$0xf,%rax") follows_call[address]
	next_of[previous] = address
	previous = address
	next
}

{
	for (i = 1; i <= NF; i++) {
		split($i, entry, "/")
		check_entry(entry[1], entry[2], entry[7])
		if (gapless && i > 1) check_between(entry[2], newer_from)
		newer_from = entry[1]
	}
}

END {
	if (!failed) for (type in seen) print type
}
