// SPDX-License-Identifier: GPL-2.0-only
/* -e and CPU lists, against a sysfs tree. */
#include "base/macros.h"
#include "branch/filter.h"
#include "record/events/spec.h"
#include "support/fake_root.h"
#include "support/unit.h"

static struct fake_root root;
static struct pmu_list pmus;

static int make_pmus(void **state)
{
	struct error err;

	(void)state;
	fake_root_make(&root);
	fake_root_write_pmus(
		&root, "cpu_core/type=4 cpu_core/cpus=0-7 cpu_core/format/event=config:0-7,32-35 "
		       "cpu_core/format/umask=config:8-15 cpu_core/format/inv=config:23 "
		       "cpu_core/format/ldlat=config1:0-15 cpu_core/format/far=config3:0-7 "
		       "cpu_core/format/broken=config:60-64 "
		       "cpu_core/events/mem-loads=event=0xcd,umask=0x1,ldlat=3 "
		       "cpu_core/events/open=event=0x1,umask=? "
		       "cpu_atom/type=8 cpu_atom/cpus=8-15 cpu_atom/format/event=config:0-7 "
		       "cpu_atom/events/mem-loads=event=0xd0 "
		       "cs_etm/type=9 cs_etm/format/retstack=config:29 untyped/format/x=config:0");
	return !pmu_list_load(&pmus, root.pmus, &err);
}

static int remove_pmus(void **state)
{
	(void)state;
	pmu_list_free(&pmus);
	fake_root_remove(&root);
	return 0;
}

static struct event_spec parse_one(const char *text)
{
	struct event_list list = {0};
	struct error err;

	require_ok(event_list_parse(&list, text, &pmus, &err), &err);
	require(list.specs.count == 1);

	const struct event_spec spec = list.specs.items[0];
	event_list_free(&list);
	return spec;
}

TEST(names_and_terms_give_perfs_type_and_config)
{
	static const struct {
		const char *text;
		enum event_kind kind;
		uint32_t type;
		uint64_t config;
	} cases[] = {
		{"cycles", EVENT_CPU, 0, 0},
		{"branches:u", EVENT_CPU, 0, 4},
		{"branch-misses", EVENT_CPU, 0, 5},
		{"branch-load-misses", EVENT_CPU, 3, 0x10005},
		{"LLC-stores", EVENT_CPU, 3, 0x102},
		{"r20c4:pp", EVENT_CPU, 4, 0x20c4},
		{"r0x20C4", EVENT_CPU, 4, 0x20c4},
		{"ref-cycles", EVENT_CPU, 0, 9},
		{"task-clock", EVENT_SOFTWARE, 1, 1},
		{"cpu_core/event=0xc4,umask=0x20/", EVENT_CPU, 4, 0x20c4},
		{"cpu_core/event=0x1c4,inv/u", EVENT_CPU, 4, 0x1008000c4},
		{"cpu_core/mem-loads,umask=2/", EVENT_CPU, 4, 0x2cd},
		{"cpu_core/open,umask=7/", EVENT_CPU, 4, 0x701},
		{"cpu_core/config=0xffff,umask=0/", EVENT_CPU, 4, 0xff},
		{"cpu_atom/rc0c4/", EVENT_CPU, 8, 0xc0c4},
		{"cpu_atom/instructions/", EVENT_CPU, 0, 1},
		{"cs_etm//u", EVENT_OTHER_PMU, 9, 0},
		{"cs_etm/retstack,@tmc_etr0/", EVENT_OTHER_PMU, 9, 1 << 29},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const struct event_spec spec = parse_one(cases[i].text);

		assert_string_equal(spec.name, cases[i].text);
		assert_int_equal(spec.kind, cases[i].kind);
		assert_int_equal(spec.attr.type, cases[i].type);
		assert_int_equal(spec.attr.config, cases[i].config);
	}
	assert_int_equal(parse_one("cpu_core/mem-loads/").attr.config1, 3);
	assert_string_equal(parse_one("cs_etm/@tmc_etr0/").sink, "tmc_etr0");
}

TEST(modifiers_and_rates_are_kept)
{
	const struct event_spec user = parse_one("cycles:upp");
	const struct event_spec named = parse_one("cpu_core/event=1,freq=99,name=mine/:kP");

	assert_true(user.attr.exclude_kernel && user.attr.exclude_hv && !user.attr.exclude_user);
	assert_int_equal(user.attr.precise_ip, 2);
	assert_int_equal(named.privileges, FILTER_KERNEL);
	assert_true(named.most_precise && named.attr.freq && named.attr.sample_freq == 99);
	assert_string_equal(named.name, "mine");
	assert_int_equal(parse_one("cycles/period=1009/").attr.sample_period, 1009);
	assert_int_equal(parse_one("cycles:p").privileges, 0);
}

TEST(a_list_splits_outside_slashes_and_an_alias_opens_on_each_pmu)
{
	struct event_list list = {0};
	struct error err;

	require_ok(event_list_parse(&list, "cpu_core/event=1,inv/,mem-loads:u,cs", &pmus, &err),
	           &err);
	require(list.specs.count == 4);
	assert_int_equal(list.specs.items[1].attr.config, 0x1cd);
	assert_int_equal(list.specs.items[2].attr.config, 0xd0);
	assert_string_equal(list.specs.items[2].pmu->name, "cpu_atom");
	assert_true(list.specs.items[2].attr.exclude_kernel);
	assert_int_equal(event_list_count(&list, EVENT_SOFTWARE), 1);
	event_list_free(&list);
}

TEST(mistakes_are_named)
{
	static const char *const cases[][2] = {
		{"", "1 to 191 characters"},
		{"cycles,", "1 to 191 characters"},
		{"cylces:u", "no event named 'cylces'"},
		{"r", "no event named"},
		{"r12345678901234567", "no event named"},
		{"cycles:x", "the modifiers are"},
		{"cycles:pppp", "the modifiers are"},
		{"{cycles,instructions}", "cannot be grouped"},
		{"cpu/event=1/", "no PMU or event named 'cpu'"},
		{"untyped/x/", "no PMU or event"},
		{"cpu_core/event=1", "closing '/'"},
		{"cpu_core/event=1,,inv/", "a term is empty"},
		{"cpu_core/event=one/", "takes a number"},
		{"cpu_core/umask=0x100/", "0x100 does not fit"},
		{"cpu_core/evnt=1/", "no term or event 'evnt'"},
		{"cpu_core/..=1/", "no term or event"},
		{"cpu_core/@sink/", "no term or event"},
		{"cpu_core/far=1/", "config3"},
		{"cpu_core/broken/", "malformed"},
		{"cycles/umask=1/", "needs a PMU"},
		{"cycles/period=0/", "period= takes"},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct event_list list = {0};
		struct error err;

		assert_false(event_list_parse(&list, cases[i][0], &pmus, &err));
		assert_contains(err.cause, cases[i][1]);
		event_list_free(&list);
	}
}

TEST(any_text_gives_events_or_an_error)
{
	static const char *const pieces[] = {"cpu_core", "cs_etm", "cycles", "mem-loads", "/",
	                                     "/",        ",",      ":u",     "=",         "event",
	                                     "0xfff",    "@",      "name",   "r1",        "\xff"};
	uint64_t seed = 3;

	for (int round = 0; round < 5000; round++) {
		struct event_list list = {0};
		struct error err = {0};
		char text[512] = "";
		char *end = text;

		for (uint64_t left = random_below(&seed, round % 50 ? 8 : 50); left > 0; left--)
			end = stpcpy(end, pieces[random_below(&seed, COUNT_OF(pieces))]);
		assert_true(event_list_parse(&list, text, &pmus, &err) ? list.specs.count > 0
		                                                       : err.cause[0] != '\0');
		event_list_free(&list);
	}
}

TEST(cpu_lists_are_whole_or_refused)
{
	static const char *const wrong[] = {"1,", ",1", "3-1",  "1-",
	                                    "-1", "1 ", "8192", "0-99999999999"};
	static const int expected[] = {0, 63, 64, 65, 8191};
	struct cpus cpus;
	size_t count = 0;

	require(cpus_parse(&cpus, "8191,63-65,0,64"));
	cpus_for_each(cpu, &cpus) {
		require(count < COUNT_OF(expected));
		assert_int_equal(cpu, expected[count++]);
	}
	assert_int_equal(count, COUNT_OF(expected));
	for (size_t i = 0; i < COUNT_OF(wrong); i++)
		assert_false(cpus_parse(&cpus, wrong[i]));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_and_terms_give_perfs_type_and_config),
		cmocka_unit_test(modifiers_and_rates_are_kept),
		cmocka_unit_test(a_list_splits_outside_slashes_and_an_alias_opens_on_each_pmu),
		cmocka_unit_test(mistakes_are_named),
		cmocka_unit_test(any_text_gives_events_or_an_error),
		cmocka_unit_test(cpu_lists_are_whole_or_refused),
	};

	return cmocka_run_group_tests(tests, make_pmus, remove_pmus);
}
