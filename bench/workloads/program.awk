# SPDX-License-Identifier: GPL-2.0-only
# Prints a C file of `functions` varied functions, the same each time, for a compiler to chew on.
function pick(n) { seed = (seed * 16807) % 2147483647; return seed % n }
function one_of(list,    items) { return items[1 + pick(split(list, items, " "))] }
function operand() { return pick(5) ? one_of("a b c n->key v[a&63] v[i] n->name[b&15]") : pick(999) }
function expression(depth) {
	if (depth == 0 || pick(4) == 0)
		return operand()
	return "(" expression(depth - 1) one_of("+ - * & | ^ < ==") " " expression(depth - 1) ")"
}
function statement(depth,    kind) {
	kind = depth ? pick(9) : pick(4)
	if (kind < 2) return one_of("a b c v[i] n->key") one_of("= += ^=") expression(3) ";\n"
	if (kind == 2) return "n->weight += 0.5 * " expression(1) ";\n"
	if (kind == 3) return "c += f" pick(f) "(n, v, " expression(1) ");\n"
	if (kind < 6) return "if (" expression(2) ") " block(depth - 1) "else " block(depth - 1)
	if (kind == 6) return "for (int i = 0; i < (b & 63); i++) " block(depth - 1)
	if (kind == 7) return "for (; n->next; n = n->next) " block(depth - 1)
	return "switch (" operand() ") { case 1: " block(0) "case 2: " block(0) "break; default: " block(0) "}\n"
}
function block(depth,    text, count) {
	for (count = 1 + pick(3); count > 0; count--)
		text = text statement(depth)
	return "{\n" text "}\n"
}
BEGIN {
	seed = 1
	print "struct node { struct node *next; long key; double weight; char name[16]; };"
	print "long f0(struct node *n, int *v, long a);"
	for (f = 1; f <= functions; f++)
		print "long f" f "(struct node *n, int *v, long a)\n{\nlong b = v[1], c = 0, i = 0;\n" \
			block(2) block(2) "return a + b + c;\n}"
}
