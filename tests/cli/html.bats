#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2154,SC2016
# brrec report --format html, in headless Chromium.

load common
load library

# make_page STATEMENT...: page.html, of a synthetic recording.
make_page() {
	printf '%s\n' "$@" | "$TOOLS/make_recording" brrec.data
	brrec report --format html -o page.html brrec.data 2>/dev/null
}

# 100 branches. Within app: 40 back by 32 bytes, 25 forward by 8 bytes over a page boundary, 15
# forward by exactly 4K, 9 back by 3M. Then 10 to libc, and 1 with a hidden end.
make_known_page() {
	make_page "mmap 1 0x400000 0x400000 0 /absent/app" "mmap 1 0x7000000 0x1000 0 /absent/libc" \
		"repeat 40 sample 1 0x400120/0x400100/COND" "repeat 25 sample 1 0x400ffc/0x401004/COND" \
		"repeat 15 sample 1 0x400090/0x401090/CALL" "repeat 9 sample 1 0x700200/0x400200/RET" \
		"repeat 10 sample 1 0x400300/0x7000010/IND" "sample 1 0x7000020/0/SYSCALL"
}

# browse [CHROMIUM_OPTION]... <SCRIPT: runs the body of a function on page.html, with the helpers of
# html/probe.js, and leaves the object that it returns in seen.json. Any error on the page fails.
browse() {
	need chromium
	local options=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
		--disable-background-networking --disable-component-update
		--user-data-dir="$PWD/browser" --virtual-time-budget=5000 "--window-size=1280,900")
	((EUID != 0)) || options+=(--no-sandbox)
	{
		cat page.html
		echo "<script>$(<"$BATS_TEST_DIRNAME/html/probe.js")"
		echo "function steps() { $(cat) }</script>"
	} >probed.html
	timeout 120 chromium "${options[@]}" "$@" --dump-dom "file://$PWD/probed.html" 2>browser.log |
		sed -n 's/^RESULT //p' | base64 -d >seen.json
	[[ -s seen.json ]] || cat browser.log
	assert_equal "$(jq -c .problems seen.json)" "[]"
}

@test "the page is one file that names no other" {
	make_known_page
	run -1 grep -E '\b(src|href|action)=|url\(|@import|\bimport\b|fetch\(' page.html
	assert_equal "$(grep -oE 'https?://[^"]*' page.html)" "http://www.w3.org/2000/svg"
	grep -q "default-src 'none'" page.html
	brrec report --format html brrec.data 2>/dev/null | cmp - page.html
}

@test "the page takes no --by, and needs branch stacks" {
	make_known_page
	run -64 brrec report --format html --by thread brrec.data
	printf 'event cycles none\nsample 1\n' | "$TOOLS/make_recording" plain.data
	run -1 brrec report --format html -o plain.html plain.data
	[[ ! -e plain.html ]]
}

@test "the histogram, the distances and the heat map show the recording" {
	make_known_page
	browse <<-'EOF'
		const columns = all("#distances .column");
		const left = node => Math.round(node.getBoundingClientRect().left);
		const cells = heatCells();
		return {
			histogram: all("#histogram tr").map(row => row.innerText.trim().split(/\s+/).join(" ")),
			about: texts("#distances .about")[0],
			marks: all("#distances .mark").map(mark =>
				columns.findIndex(column => Math.abs(left(column) - left(mark)) <= 1)),
			markNames: texts("#distances .strong"),
			tips: [3, 5, 12, 21].map(bits => point(columns[bits]).join("; ")),
			map: texts("#heat-map .about bdi")[0],
			cells: cells.map(cell => point(cell).join("; ")),
			sides: cells.map(cell => Math.sign(cell.x.baseVal.value - cell.y.baseVal.value)),
		};
	EOF
	assert_json seen.json '.histogram == ["COND 65 65.0%", "COND_FWD 25 25.0%", "COND_BWD 40 40.0%",
		"CALL 15 15.0%", "IND 10 10.0%", "RET 9 9.0%", "SYSCALL 1 1.0%",
		"CROSS_4K 40 40.0%", "CROSS_2M 19 19.0%"]'
	assert_json seen.json '.about == "65.0% under 4K, 15.0% from 4K to 2M, 9.0% 2M or more, " +
		"10.0% to another object, 1.0% with a hidden end."'
	assert_json seen.json '.marks == [12, 21] and .markNames == ["4K", "2M"]'
	assert_json seen.json '.tips == [
		"8 to under 16 bytes; Forward: 25 (25.0%); Backward: 0 (0.0%); Crossing a page: 25 (25.0%)",
		"32 to under 64 bytes; Forward: 0 (0.0%); Backward: 40 (40.0%); Crossing a page: 0 (0.0%)",
		"4K to under 8K bytes; Forward: 15 (15.0%); Backward: 0 (0.0%); Crossing a page: 15 (15.0%)",
		"2M to under 4M bytes; Forward: 0 (0.0%); Backward: 9 (9.0%); Crossing a page: 9 (9.0%)"]'
	assert_json seen.json '.map == "/absent/app" and .sides == [-1, 1, 1, -1] and .cells == [
		"40 branches (40.0%); from 0x120; to 0x100", "25 branches (25.0%); from 0xffc; to 0x1004",
		"15 branches (15.0%); from 0x90; to 0x1090", "9 branches (9.0%); from 0x300200; to 0x200"]'
}

@test "tables sort both ways, filter and grow" {
	local statements=() i
	for i in {1..30}; do
		statements+=("mmap 1 $((i << 16)) 0x1000 0 /absent/lib$i"
			"repeat $((i * 37 % 31 * 40)) sample 1 $(((i << 16) + 8))/$((i << 16))/COND")
	done
	make_page "${statements[@]}"
	browse <<-'EOF'
		const seen = {first: column("#functions", "Branches"), rising: sortBy("#functions", "Branches")};
		seen.order = texts("#functions th[aria-sort=ascending]");
		seen.names = sortBy("#functions", "Object");
		seen.reversed = sortBy("#functions", "Object");
		all("#functions .foot button")[0].click();
		seen.rows = all("#functions tbody tr").length;
		seen.edges = sortBy("#edges", "Count");
		filter("#edges", "LIB3");
		return {...seen, filtered: sortBy("#edges", "Source"), headings: headings("#edges")};
	EOF
	assert_json seen.json '.first[:2] == ["1,200", "1,160"] and (.first | length) == 20'
	assert_json seen.json '.rising[:3] == ["40", "80", "120"] and .order == ["Branches"]'
	assert_json seen.json '.names == [range(1; 21) | "lib\(.)"] and .reversed[0] == "lib30"'
	assert_json seen.json '.rows == 30 and .edges[0] == "40" and .filtered == ["lib3:0x8", "lib30:0x8"]'
	assert_json seen.json '.headings | index("Mispred") == null'
}

@test "names stay text, whatever bytes they hold" {
	need cc objdump
	local name=$'</script><script>document.title=1</script><!--<img src=x onerror=document.title=2>&lt;\e\xff\xe2\x80\xae'
	local shown='</script><script>document.title=1</script><!--<img src=x onerror=document.title=2>&lt;\x1b\xff\xe2\x80\xae'
	local at
	library '<b>"app' "$name"
	at=$((0x100000 + $(library_text_offset '<b>"app')))
	printf '%s\n' "arch $(uname -m)" "exec 1 <i>" "mmap 1 0x100000 0x10000 0 $PWD/<b>\"app" \
		'mmap 1 0x200000 0x1000 0 /<img\x20src=x>\x0a' "repeat 2 sample 1 $((at + 9))/$at/COND" \
		"sample 1 0x200010/$at/CALL" | "$TOOLS/make_recording" '<u>.data'
	brrec report --format html --comm '<i>' -o page.html '<u>.data' 2>/dev/null
	browse <<-'EOF'
		const tip = point(heatCells()[0]);
		return {
			title: document.title, tip, subtitle: texts("#subtitle")[0], notes: texts("#notes")[0],
			functions: column("#functions", "Function"), objects: column("#functions", "Object"),
			source: column("#edges", "Source")[0],
			intruders: all("img, u, h1 *, bdi *, svg text *, #notes i").length,
			scripts: document.scripts.length,
		};
	EOF
	assert_json seen.json '.title == "Branch profile of <b>\"app" and .intruders == 0 and .scripts == 3'
	assert_json seen.json '.functions[0] == $name and .source == $name + "+0x9" and
		(.tip[1] | endswith($name))' --arg name "$shown"
	assert_json seen.json '.objects == ["<b>\"app", "<img src=x>\\x0a"] and
		(.subtitle | startswith("<u>.data")) and (.notes | contains("--comm <i>"))'
}

@test "long C++ names lose their template arguments, but are still found by them" {
	need cc objdump
	local name='std::vector<std::pair<unsigned long, std::basic_string<char> > >::operator<<'
	local at
	library app "$name"
	at=$((0x100000 + $(library_text_offset app)))
	make_page "arch $(uname -m)" "mmap 1 0x100000 0x10000 0 $PWD/app" "sample 1 $((at + 9))/$at/COND"
	browse <<-'EOF'
		filter("#functions", "unsigned long");
		return {shown: column("#functions", "Function"), title: all("#functions .name")[0].title};
	EOF
	assert_json seen.json '.shown == ["std::vector<\u2026>::operator<<"] and .title == $name' --arg name "$name"
}

@test "kernel addresses keep every digit, and an empty choice says so" {
	make_page "sample 1 0xffffffff81000011/0xffffffff81000001 0x1001/0xfffffffffffffff1"
	browse <<<'return {tips: heatCells().map(cell => point(cell)[1]), tiles: texts(".tile b")};'
	assert_json seen.json '(.tips | sort) == ["from 0x1001", "from 0xffffffff81000011"]'
	assert_json seen.json '.tiles == ["2", "n/a", "50.0%", "n/a"]'

	brrec report --format html --pid 2 -o page.html brrec.data 2>/dev/null
	browse <<<'return {notes: texts("#notes li"), sections: all("section").length};'
	assert_json seen.json '.sections == 0 and .notes[-1] == "There are no branches to show."'
}

@test "a recording of python3 zooms, and fits a narrow, dark window" {
	[[ $(uname -m) == x86_64 ]] || skip "look-ahead needs x86-64"
	brrec record -q --engine lookahead -F 1000 "$PYTHON" -c 'import json; json.dumps([str(i) for i in range(500000)])'
	brrec report --format html --top 50 -o page.html brrec.data
	brrec report --format json brrec.data >report.json
	browse --window-size=500,800 --blink-settings=preferredColorScheme=0 <<-'EOF'
		const scale = () => texts("#heat-map .legend span")[0];
		const scales = [scale()];
		point(all("#heat-map rect.heat-5")[0], "click");
		scales.push(scale());
		point(all("#heat-map button")[0], "click");
		return {
			scales: [...scales, scale()],
			overflow: document.documentElement.scrollWidth - innerWidth,
			background: getComputedStyle(document.body).backgroundColor.match(/\d+/g).map(Number),
			branches: Number(texts(".tile b")[0].replaceAll(",", "")),
			cells: heatCells().length, foot: texts("#edges .foot span")[0],
			broken: /NaN|undefined|Infinity/.test(all("main")[0].innerHTML),
		};
	EOF
	assert_json seen.json '.overflow <= 0 and (.background | max) < 64 and .cells > 5 and (.broken | not)'
	assert_json seen.json '.scales | .[1] != .[0] and .[2] == .[0]'
	assert_json seen.json '.branches == $report[0].branches and (.foot | contains("50 hottest of"))' \
		--slurpfile report report.json
}
