// SPDX-License-Identifier: GPL-2.0-only
#include "cli/json.h"
#include "report/views/listing.h"

json_t *json_of_types(const struct branch_type_stat *stat, enum arch arch)
{
	json_t *types = json_object();

	for (enum branch_type type = 0; type < BRANCH_TYPE_COUNT; type++)
		if (stat->types[type] > 0)
			cli_json_set(&types, branch_type_name(type, arch),
			             cli_json_count(stat->types[type]));
	return types;
}

static json_t *json_of_cell(const struct cell *cell, enum arch arch)
{
	switch (cell->kind) {
	case CELL_TEXT:
		return cli_json_text(cell->text);
	case CELL_COUNT:
		return cli_json_count(cell->number);
	case CELL_ADDRESS:
		return cli_json_address(cell->number);
	case CELL_FRACTION:
	case CELL_MEAN:
		return cli_json_real(cell->real);
	case CELL_TYPES:
		return json_of_types(cell->stat, arch);
	default:
		return json_null();
	}
}

static json_t *json_of_row(const struct listing *listing, size_t index)
{
	json_t *object = json_object();
	struct row row = {0};

	listing->layout->describe(listing, listing_item(listing, index), &row);
	for (size_t i = 0; i < row.count; i++)
		cli_json_set(&object, row.cells[i].name,
		             json_of_cell(&row.cells[i], listing->arch));
	return object;
}

static void add_children(json_t **object, const struct listing *children)
{
	json_t *array = json_array();

	for (size_t i = 0; i < children->total; i++)
		cli_json_append(&array, json_of_row(children, i));
	cli_json_set(object, children->layout->key, array);
}

bool listing_print_json(const struct listing *listing, FILE *out, struct error *err)
{
	const struct layout *layout = listing->layout;

	fprintf(out, "  \"%s\": [", layout->key);
	for (size_t i = 0; i < listing->count && !ferror(out); i++) {
		json_t *object = json_of_row(listing, i);

		if (layout->children) {
			const struct listing children =
				layout->children(listing, listing_item(listing, i));

			add_children(&object, &children);
		}
		fputs(i == 0 ? "\n    " : ",\n    ", out);
		if (!cli_json_print_part(out, object, err))
			return false;
	}
	fputs(listing->count > 0 ? "\n  ]" : "]", out);
	return true;
}
