// SPDX-License-Identifier: GPL-2.0-only
#include "support/unit.h"

#include <linux/perf_event.h>

#include "branch/entry.h"
#include "branch/filter.h"
#include "branch/stat.h"

static uint64_t parsed(const char *text)
{
	struct error err;
	uint64_t filter;

	require_ok(branch_filter_parse(text, &filter, &err), &err);
	return filter;
}

TEST(filters_are_the_kernels_bits)
{
	assert_int_equal(parsed("any_call,U"),
	                 PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_USER);
	assert_int_equal(parsed("ind_jmp"), PERF_SAMPLE_BRANCH_IND_JUMP);
	assert_int_equal(parsed("IND_JUMP"), PERF_SAMPLE_BRANCH_IND_JUMP);
	assert_int_equal(parsed("stack,call_stack"), PERF_SAMPLE_BRANCH_CALL_STACK);
	assert_int_equal(parsed("any_ret,any_return"), PERF_SAMPLE_BRANCH_ANY_RETURN);
	assert_int_equal(parsed("call,cond"), PERF_SAMPLE_BRANCH_CALL | PERF_SAMPLE_BRANCH_COND);
	assert_int_equal(parsed("in_tx,cond"), PERF_SAMPLE_BRANCH_IN_TX | PERF_SAMPLE_BRANCH_COND);
}

TEST(privileges_alone_mean_any_and_are_kept)
{
	assert_string_equal(branch_filter_name(parsed("u")).text, "any,u");
	assert_string_equal(branch_filter_name(parsed("save_type,k")).text, "any,k,save_type");
	assert_string_equal(branch_filter_name(parsed("no_tx")).text, "any,no_tx");
	assert_string_equal(branch_filter_name(parsed("abort_tx")).text, "abort_tx");
}

TEST(every_filter_survives_its_name)
{
	for (unsigned bit = 0; bit < 20; bit++) {
		const uint64_t filter = UINT64_C(1) << bit | FILTER_COND;

		assert_int_equal(parsed(branch_filter_name(filter).text), filter);
	}
	assert_int_equal(parsed(branch_filter_name(UINT64_MAX).text), (1 << 20) - 1);
}

TEST(an_unknown_filter_lists_the_known)
{
	static const char *const refused[] = {"", "calls", "call,", ",call", "call cond"};
	struct error err;
	uint64_t filter;

	for (size_t i = 0; i < sizeof(refused) / sizeof(*refused); i++) {
		assert_false(branch_filter_parse(refused[i], &filter, &err));
		assert_contains(err.fix, "ind_call");
	}
}

TEST(filters_match_as_on_x86)
{
	assert_true(branch_filter_admits(FILTER_ANY_CALL, BRANCH_SYSCALL));
	assert_true(branch_filter_admits(FILTER_ANY_CALL, BRANCH_IND_CALL));
	assert_false(branch_filter_admits(FILTER_CALL, BRANCH_IND_CALL));
	assert_false(branch_filter_admits(FILTER_IND_JUMP, BRANCH_UNCOND));
	assert_false(branch_filter_admits(FILTER_COND, BRANCH_UNKNOWN));
	assert_true(branch_filter_admits(FILTER_ANY | FILTER_COND, BRANCH_UNKNOWN));
	assert_true(branch_filter_is_gapless(FILTER_ANY | FILTER_USER));
	assert_true(branch_filter_is_gapless(0));
	assert_false(branch_filter_is_gapless(FILTER_CALL_STACK | FILTER_USER));
	assert_false(branch_filter_is_gapless(FILTER_IN_TX));
	assert_false(branch_filter_is_gapless(FILTER_COND | FILTER_ANY_CALL | FILTER_ANY_RETURN));
}

TEST(flags_lie_where_the_kernel_puts_them)
{
	const struct perf_branch_entry kernel = {
		.mispred = 1,
		.cycles = 0xabcd,
		.type = PERF_BR_EXTEND_ABI,
		.spec = PERF_BR_SPEC_WRONG_PATH,
		.new_type = PERF_BR_ARM64_DEBUG_HALT,
		.priv = PERF_BR_PRIV_KERNEL,
	};
	struct branch_entry entry;

	memcpy(&entry, &kernel, sizeof(entry));
	assert_true(entry.flags & BRANCH_FLAG_MISPREDICTED);
	assert_int_equal(branch_flags_cycles(entry.flags), 0xabcd);
	assert_int_equal(branch_flags_priv(entry.flags), BRANCH_PRIV_KERNEL);
	assert_true(branch_entry_is_wrong_path(&entry));
	assert_string_equal(branch_type_name(branch_flags_type(entry.flags), ARCH_ARM64),
	                    "ARM64_DEBUG_HALT");
	assert_string_equal(branch_type_name(branch_flags_type(entry.flags), ARCH_X86_64),
	                    "ARCH_2");
	for (enum branch_type type = 0; type < BRANCH_TYPE_COUNT; type++)
		assert_int_equal(branch_flags_type(branch_flags_of_type(type)), type);
	assert_int_equal(branch_flags_type(UINT64_MAX), BRANCH_UNKNOWN);
}

TEST(crossings_are_of_aligned_blocks_and_exclusive)
{
	assert_int_equal(branch_shape_of(0x1000, 0x1fff), BRANCH_FORWARD);
	assert_int_equal(branch_shape_of(0x1000, 0x1000), BRANCH_BACKWARD);
	assert_int_equal(branch_shape_of(0x1000, 0xfff), BRANCH_BACKWARD | BRANCH_CROSS_4K);
	assert_int_equal(branch_shape_of(0x1, 0x1fffff), BRANCH_FORWARD | BRANCH_CROSS_4K);
	assert_int_equal(branch_shape_of(0x1fffff, 0x200000), BRANCH_FORWARD | BRANCH_CROSS_2M);
	assert_int_equal(branch_shape_of(0, 0x400000), 0);
	assert_int_equal(branch_shape_of(0x400000, 0), 0);
}

TEST(only_cond_has_a_direction)
{
	struct branch_type_stat stat = {0};

	branch_type_stat_add(&stat, BRANCH_COND, BRANCH_FORWARD | BRANCH_CROSS_4K, 3);
	branch_type_stat_add(&stat, BRANCH_COND, 0, 5);
	branch_type_stat_add(&stat, BRANCH_UNKNOWN, BRANCH_BACKWARD | BRANCH_CROSS_2M, 7);
	assert_int_equal(stat.branches, 15);
	assert_int_equal(stat.types[BRANCH_COND], 8);
	assert_int_equal(stat.cond_fwd, 3);
	assert_int_equal(stat.cond_bwd, 0);
	assert_int_equal(stat.cross_4k, 3);
	assert_int_equal(stat.cross_2m, 7);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(filters_are_the_kernels_bits),
		cmocka_unit_test(privileges_alone_mean_any_and_are_kept),
		cmocka_unit_test(every_filter_survives_its_name),
		cmocka_unit_test(an_unknown_filter_lists_the_known),
		cmocka_unit_test(filters_match_as_on_x86),
		cmocka_unit_test(flags_lie_where_the_kernel_puts_them),
		cmocka_unit_test(crossings_are_of_aligned_blocks_and_exclusive),
		cmocka_unit_test(only_cond_has_a_direction),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
