// SPDX-License-Identifier: GPL-2.0-only
// Goes into a copy of a report page. It runs the test's `steps` as a user would, and leaves what they
// return, and any error or refused request, in an element for `chromium --dump-dom` to print.

const problems = [];
addEventListener("error", event => problems.push(event.message));
addEventListener("securitypolicyviolation", event => problems.push("refused " + event.blockedURI));

const all = selector => [...document.querySelectorAll(selector)];
const texts = selector => all(selector).map(node => node.textContent);
const headings = table => texts(`${table} thead th`);
const column = (table, heading) =>
	texts(`${table} tbody td:nth-child(${headings(table).indexOf(heading) + 1})`);

function sortBy(table, heading) {
	all(`${table} th button`).find(button => button.textContent === heading).click();
	return column(table, heading);
}

function filter(table, text) {
	const [input] = all(`${table} input`);

	input.value = text;
	input.dispatchEvent(new Event("input"));
}

function centre(node) {
	const box = node.getBoundingClientRect();

	return [box.left + box.width / 2, box.top + box.height / 2];
}

// Sends a pointer event to whatever is on top of `node`, and returns the lines of the tooltip.
function point(node, type = "pointermove") {
	node.scrollIntoView({block: "center"});

	const [clientX, clientY] = centre(node);
	document.elementFromPoint(clientX, clientY)
		.dispatchEvent(new PointerEvent(type, {clientX, clientY, bubbles: true}));
	return texts("#tip:not([hidden]) > div").filter(Boolean);
}

const heatCells = () => all("#heat-map rect[class^=heat]");

addEventListener("load", () => {
	const result = document.createElement("output");
	let value = null;

	try {
		value = steps();
	} catch (error) {
		problems.push(error.stack);
	}
	setTimeout(() => {
		const json = new TextEncoder().encode(JSON.stringify({...value, problems}));

		result.textContent = "\nRESULT " + btoa(String.fromCharCode(...json)) + "\n";
		document.body.append(result);
	}, 100);
});
