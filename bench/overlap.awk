# SPDX-License-Identifier: GPL-2.0-only
# Overlap is the sum over edges of the smaller of two normalised weights. Within functions, weights
# are normalised in each function, and functions count by their exact weight: one that was never
# sampled scores 0.
#
# Reads callgrind files, whose counts are multiplied by `sign`, and with sign=0 the sampled edges:
# lines of "OBJECT FROM OBJECT TO COUNT".
function least(a, b) { return a < b ? a : b }
function base(path) { sub(/.*\//, "", path); return path }
# Callgrind puts PLT entries in no object, at their run-time addresses: only the page offset holds.
function in_plt(address) { return "plt " substr(address, length(address) - 2) }
function place(object, address) { return object == "???" ? in_plt(address) : object " " address }

sign == 0 {
	source = place(base($1), $2)
	if (!(source in function_of) && ((in_plt($2), $4) in exact))
		source = in_plt($2)
	sampled[source, ((source, in_plt($4)) in exact) ? in_plt($4) : $4] += $5
	next
}
/^ob=/ { object = base(substr($0, 4)) }
/^cob=/ { called_object = substr($0, 5) }
/^fn=/ { name = object " " $0 }
/^(jump|jcnd|calls)=/ {
	split($1, parts, "[=/]")
	count = parts[2]
	target = (called_object ? called_object : object) == "???" ? in_plt($2) : $2
	called_object = ""
}
/^0x/ {
	function_of[place(object, $1)] = name
	# Callgrind shows each round of a repeated string instruction as a jump to itself.
	if (count && target != $1)
		exact[place(object, $1), target] += sign * count
	count = 0
}

function function_of_edge(edge,    ends) {
	split(edge, ends, SUBSEP)
	return function_of[ends[1]]
}

END {
	for (edge in exact) {
		if (exact[edge] < 0)
			exact[edge] = 0
		exact_total += exact[edge]
		exact_in[function_of_edge(edge)] += exact[edge]
	}
	for (edge in sampled) {
		sampled_total += sampled[edge]
		sampled_in[function_of_edge(edge)] += sampled[edge]
	}
	for (edge in sampled) {
		if (!(edge in exact))
			continue
		name = function_of_edge(edge)
		whole += least(exact[edge] / exact_total, sampled[edge] / sampled_total)
		within += least(exact[edge], exact_in[name] * sampled[edge] / sampled_in[name]) / exact_total
	}
	print whole, within, sampled_total, seconds
}
