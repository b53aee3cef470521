// SPDX-License-Identifier: GPL-2.0-only
#include "report/views/view.h"

#include "base/macros.h"
#include "report/views/layouts.h"

const char *const view_names[] = {
	[VIEW_EDGE] = "edge",     [VIEW_FUNCTION] = "function", [VIEW_LINE] = "line",
	[VIEW_OBJECT] = "object", [VIEW_THREAD] = "thread",     [VIEW_TARGET] = "target",
};

static const struct {
	const char *title;
	const struct layout *layout;
	unsigned needs;
} kinds[] = {
	[VIEW_EDGE] = {"Edges", &edge_layout, PROFILE_RANGES},
	[VIEW_FUNCTION] = {"Functions", &function_layout, 0},
	[VIEW_LINE] = {"Edges between source lines", &line_layout, PROFILE_RANGES},
	[VIEW_OBJECT] = {"Objects", &object_layout, 0},
	[VIEW_THREAD] = {"Threads", &thread_layout, PROFILE_THREADS},
	[VIEW_TARGET] = {"Indirect calls and jumps", &site_layout, 0},
	[VIEW_SUMMARY] = {"Hottest edges", &brief_edge_layout, 0},
};

unsigned view_needs(enum view_kind kind)
{
	return kinds[kind].needs;
}

static bool list(struct view *view, const void *items, size_t total)
{
	view->listing.items = items;
	view->listing.total = total;
	return true;
}

static bool rank(struct view *view, const struct profile *profile, enum view_kind kind, size_t top,
                 struct error *err)
{
	switch (kind) {
	case VIEW_FUNCTION:
		return profile_by_function(profile, &view->groups, err) &&
		       list(view, view->groups.items, view->groups.count);
	case VIEW_OBJECT:
		return profile_by_object(profile, &view->groups, err) &&
		       list(view, view->groups.items, view->groups.count);
	case VIEW_THREAD:
		return list(view, profile->threads.items, profile->threads.count);
	case VIEW_LINE:
		return profile_by_line(profile, &view->edges, err) &&
		       list(view, view->edges.items, view->edges.count);
	case VIEW_TARGET:
		return profile_by_target(profile, &view->sites, err) &&
		       list(view, view->sites.sites.items, view->sites.sites.count);
	default:
		return profile_hottest_edges(profile, top, &view->edges, err) &&
		       list(view, view->edges.items, profile->edges.count);
	}
}

bool view_build(struct view *view, const struct profile *profile, enum view_kind kind, size_t top,
                struct error *err)
{
	*view = (struct view){
		.title = kinds[kind].title,
		.listing.layout = kinds[kind].layout,
		.listing.profile = profile,
		.listing.arch = profile->facts.arch,
		.listing.whole = profile->stat.branches,
		.listing.unabridged = top == 0,
	};
	if (!rank(view, profile, kind, top, err))
		return false;
	view->listing.count = top == 0 ? view->listing.total : MIN(top, view->listing.total);
	return true;
}

void view_free(struct view *view)
{
	array_free(&view->edges);
	array_free(&view->groups);
	array_free(&view->sites.sites);
	array_free(&view->sites.targets);
}
