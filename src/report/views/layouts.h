/* SPDX-License-Identifier: GPL-2.0-only */
/* The columns of each view. Their JSON keys and CSV names are in brrec-report(1), and stay. */
#ifndef BRREC_REPORT_VIEWS_LAYOUTS_H
#define BRREC_REPORT_VIEWS_LAYOUTS_H

#include "report/profile/groups.h"
#include "report/views/listing.h"

/* Of struct profile_edge. The brief one needs neither ranges nor source lines. */
extern const struct layout brief_edge_layout, edge_layout, line_layout;
/* Of struct profile_site. */
extern const struct layout site_layout;
/* Of struct profile_group. */
extern const struct layout function_layout, object_layout, thread_layout;
/* Of struct histogram_row; for CSV only. */
extern const struct layout histogram_layout;

/* The cells with which layouts begin and end, for JSON and CSV and then for text. */
void layout_describe_count(const struct listing *listing, uint64_t count, struct row *row);
void layout_describe_costs(const struct profile_costs *costs, struct row *row);
void layout_display_count(const struct listing *listing, uint64_t count, struct row *row);
void layout_display_costs(const struct profile_costs *costs, struct row *row);

#endif
