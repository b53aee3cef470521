# SPDX-License-Identifier: GPL-2.0-only
# Turns `objdump -dw` into "ADDRESS LENGTH TYPE TARGET", going by mnemonics alone.

function x86(text,    operand) {
	while (sub(/^(bnd|notrack|repz|repnz|rep|data16|addr32|[cd]s|rex[.A-Z]*) +/, "", text))
		;
	operand = text
	sub(/^[^ ]* */, "", operand)
	if (text ~ /^l?jmp/)
		return operand ~ /^\*/ ? "IND" : "UNCOND"
	if (text ~ /^l?call/)
		return operand ~ /^\*/ ? "IND_CALL" : "CALL"
	if (text ~ /^(j|loop)/)
		return "COND"
	if (text ~ /^l?ret/)
		return "RET"
	if (text ~ /^(syscall|sysenter|int[13o]?|icebp)( |$)/)
		return "SYSCALL"
	if (text ~ /^sys(ret|exit)/)
		return "SYSRET"
	return text ~ /^u?iret/ ? "ERET" : "UNKNOWN"
}

function arm64(name) {
	if (name == "b")
		return "UNCOND"
	if (name == "bl")
		return "CALL"
	if (name ~ /^(bc?\..*|[ct]bn?z)$/)
		return "COND"
	if (name ~ /^br(a[ab]z?)?$/)
		return "IND"
	if (name ~ /^blr/)
		return "IND_CALL"
	if (name ~ /^ret/)
		return "RET"
	if (name ~ /^(svc|hvc|smc)$/)
		return "SYSCALL"
	return name ~ /^eret/ ? "ERET" : "UNKNOWN"
}

function power(name, operands) {
	sub(/[-+]$/, "", name)
	if (name ~ /^scv?$/)
		return "SYSCALL"
	if (name == "rfscv")
		return "SYSRET"
	if (name ~ /^([hu]?rfid|rfi|rfebb)$/)
		return "ERET"
	if (name !~ /^b/ || name ~ /^(bcd|bperm|br[dhw])/)
		return "UNKNOWN"
	if (name ~ /^bc(l|lr|lrl|ctr|ctrl|tar|tarl)?$/ && operands ~ /^20,/) # "always", spelt out
		name = "b" substr(name, 3)
	if (name ~ /^ba?$/)
		return "UNCOND"
	if (name ~ /^bla?$/)
		return "CALL"
	if (name == "blr")
		return "RET"
	if (name ~ /^b(ctr|tar)$/)
		return "IND"
	if (name ~ /^b(lr|ctr|tar)l$/)
		return "IND_CALL"
	if (name ~ /la?$/ && name !~ /^bnla?$/)
		return "COND_CALL"
	return name ~ /lr$/ ? "COND_RET" : "COND"
}

BEGIN {
	FS = "\t"
}

/file format/ {
	arch = /aarch64/ ? "arm64" : /powerpc/ ? "power" : "x86"
}

$1 ~ /^ *[0-9a-f]+:$/ && NF >= 3 && $3 !~ /^(\.|\(bad\))/ {
	address = $1
	gsub(/[ :]/, "", address)
	size = gsub(/[0-9a-f][0-9a-f]/, "", $2)
	text = $3 " " $4
	sub(/ *(<|\/\/|#[ ]).*/, "", text)
	count = split(text, words, / +/)
	if (arch == "x86")
		type = x86(text)
	else
		type = arch == "arm64" ? arm64(words[1]) : power(words[1], words[2])

	# objdump joins fwait to the x87 instruction after it.
	if (arch == "x86" && words[1] ~ /^f(stsw|stcw|stenv|save|init|clex)$/)
		size = 1

	target = "-"
	if (type ~ /^(COND|UNCOND|CALL|COND_CALL)$/ && words[1] !~ /(lr|ctr|tar)l?[-+]?$/) {
		target = text
		sub(/ +$/, "", target)
		sub(/.*[ ,](0x)?/, "", target)
	}
	print address, size, type, target
}
