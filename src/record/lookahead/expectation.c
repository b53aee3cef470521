// SPDX-License-Identifier: GPL-2.0-only
#include "record/lookahead/expectation.h"

/* One late tick is forgiven, since one that falls in the kernel is put off by a whole period. */
#define FULL_TRUST 2

void expectation_note_tick(struct expectation *expectation, uint64_t time, uint64_t next_due_at)
{
	if (time + EXPECTATION_GRACE_NS >= expectation->due_at &&
	    time <= expectation->due_at + EXPECTATION_GRACE_NS)
		expectation->trust = FULL_TRUST;
	else if (expectation->trust > 0)
		expectation->trust--;
	expectation->due_at = next_due_at;
}

bool expectation_holds(const struct expectation *expectation, uint64_t now)
{
	return expectation->trust > 0 && expectation->due_at > now;
}
