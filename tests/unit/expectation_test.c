// SPDX-License-Identifier: GPL-2.0-only
/* Which threads' ticks can be foreseen, on a made-up clock. */
#include "support/unit.h"

#include "record/lookahead/expectation.h"

#ifdef __x86_64__

#define PERIOD_NS (10 * NS_PER_MS)

/* Returns whether the tick after this one is expected. */
static bool tick(struct expectation *expectation, int64_t late_ns)
{
	const uint64_t time = expectation->due_at + (uint64_t)late_ns;

	expectation_note_tick(expectation, time, time + PERIOD_NS);
	return expectation_holds(expectation, time);
}

TEST(a_thread_is_trusted_from_its_first_punctual_tick)
{
	struct expectation expectation = {0};

	assert_false(expectation_holds(&expectation, 0));
	assert_false(tick(&expectation, NS_PER_SECOND));
	assert_true(tick(&expectation, 30 * NS_PER_US));
	assert_true(expectation_holds(&expectation, expectation.due_at - 1));
	assert_false(expectation_holds(&expectation, expectation.due_at));
}

TEST(one_late_tick_is_forgiven_and_two_are_not)
{
	struct expectation expectation = {.due_at = NS_PER_SECOND};

	assert_true(tick(&expectation, 0));
	assert_true(tick(&expectation, PERIOD_NS));
	for (int i = 0; i < 5; i++)
		assert_false(tick(&expectation, NS_PER_MS));
	assert_true(tick(&expectation, 0));
}

TEST(an_early_tick_earns_no_trust)
{
	struct expectation expectation = {.due_at = NS_PER_SECOND};

	assert_false(tick(&expectation, -(int64_t)NS_PER_MS));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_thread_is_trusted_from_its_first_punctual_tick),
		cmocka_unit_test(one_late_tick_is_forgiven_and_two_are_not),
		cmocka_unit_test(an_early_tick_earns_no_trust),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

#else
SKIPPED_MAIN("look-ahead needs x86-64")
#endif
