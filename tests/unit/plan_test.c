// SPDX-License-Identifier: GPL-2.0-only
/* The choice of attrs, for each kind of PMU, against models of the kernel's drivers. */
#include <inttypes.h>

#include "base/buffer.h"
#include "base/macros.h"
#include "record/probe/findings.h"
#include "support/pmu_models.h"
#include "support/unit.h"

struct plan_case {
	const struct pmu_model *model;
	const char *filter;
	const char *events;
	const char *expected; /* a plan as describe_plan writes it, or "!" and part of the cause */
	uint64_t frequency;
	uint64_t period;
};

/* NAME=TYPE:CONFIG RATE FILTER for each event, and what was deferred or dropped. */
static void describe_plan(struct buffer *text, const struct plan *plan)
{
	array_for_each(spec, &plan->events.specs) {
		const struct perf_event_attr *attr = &spec->attr;

		buffer_printf(text, "%s%s=%u:%llx %c%llu %s%s%.*s", text->size ? "; " : "",
		              spec->name, attr->type, attr->config, attr->freq ? 'F' : 'c',
		              attr->sample_period,
		              branch_filter_name(attr->branch_sample_type).text,
		              attr->exclude_kernel ? " :u" : "", (int)attr->precise_ip, "ppp");
	}
	if (plan->deferred)
		buffer_printf(text, "; defers %s", branch_filter_name(plan->deferred).text);
	if (plan->dropped)
		buffer_printf(text, "; drops %s", branch_filter_name(plan->dropped).text);
}

static void check_case(const struct plan_case *test)
{
	struct modelled_machine modelled;
	struct event_list events = {0};
	struct plan_request request = {.frequency = test->frequency,
	                               .period = test->period,
	                               .max_frequency = 50000,
	                               .events = &events};
	struct buffer text = {0};
	struct plan plan;
	struct error err;

	modelled_machine_open(&modelled, test->model);
	require_ok(branch_filter_parse(test->filter, &request.filter, &err), &err);
	if (test->events)
		require_ok(event_list_parse(&events, test->events, &modelled.machine.pmus, &err),
		           &err);

	const bool planned = plan_make(&plan, &modelled.machine, &request, &modelled.trial, &err);
	if (test->expected[0] == '!') {
		assert_false(planned);
		assert_contains(err.cause, test->expected + 1);
	} else {
		require_ok(planned, &err);
		describe_plan(&text, &plan);
		assert_string_equal(text.bytes, test->expected);
	}
	buffer_free(&text);
	plan_free(&plan);
	event_list_free(&events);
	modelled_machine_close(&modelled);
}

#define CHECK(on, with_filter, with_events, ...)                                                   \
	check_case(&(struct plan_case){.model = (on),                                              \
	                               .filter = (with_filter),                                    \
	                               .events = (with_events),                                    \
	                               .expected = __VA_ARGS__})

TEST(intel_lbr)
{
	CHECK(&model_skylake, "any", NULL, "r20c4=4:20c4 c200003 any,save_type");
	CHECK(&model_skylake, "u", NULL, "r20c4=4:20c4 c200003 any,u,save_type :u");
	CHECK(&model_skylake, "call,ind_jmp,no_tx", NULL,
	      "r20c4=4:20c4 c200003 call,ind_jmp,no_tx,save_type");
	CHECK(&model_skylake, "stack,no_flags,no_cycles,hw_index", "cycles",
	      "cycles=0:0 F4000 stack,u,no_flags,no_cycles,save_type,hw_index :u");
	CHECK(&model_skylake, "stack,k", NULL, "r20c4=4:20c4 c200003 stack,k,save_type");
	CHECK(&model_skylake, "in_tx", NULL, "r20c4=4:20c4 c200003 any,in_tx,save_type");
	CHECK(&model_skylake, "abort_tx", NULL, "r20c4=4:20c4 c200003 abort_tx,save_type");
	CHECK(&model_skylake, "any,counter", NULL,
	      "r20c4=4:20c4 c200003 any,save_type; drops counter");
	CHECK(&model_skylake, "any", "cycles:uP", "cycles:uP=0:0 F4000 any,save_type :upp");
	CHECK(&model_skylake, "stack,call", NULL, "!cannot be combined with call");
	CHECK(&model_sandy_bridge, "stack", NULL, "!LBR cannot record -j stack");
	CHECK(&model_nehalem, "call", NULL, "branches=0:4 c400009 any,save_type; defers call");
}

TEST(intel_arch_lbr_on_a_hybrid_machine)
{
	CHECK(&model_alder_lake, "cond", NULL,
	      "cpu_core/r20c4/=4:20c4 c200003 cond,save_type; "
	      "cpu_atom/rc0c4/=10:c0c4 c200003 cond,save_type");
	CHECK(&model_alder_lake, "any", "instructions:u",
	      "cpu_core/instructions/u=0:400000001 F4000 any,save_type :u; "
	      "cpu_atom/instructions/u=0:a00000001 F4000 any,save_type :u");
	CHECK(&model_alder_lake, "any", "cpu_atom/cycles/",
	      "cpu_atom/cycles/=0:a00000000 F4000 any,save_type");
}

TEST(amd_brs)
{
	CHECK(&model_zen3, "any", NULL, "rc4=4:c4 c200003 any");
	CHECK(&model_zen3, "any", "branch-brs", "branch-brs=4:c4 c200003 any");
	CHECK(&model_zen3, "call,u,priv", NULL, "rc4=4:c4 c17 any,u :u; defers call; drops priv",
	      .period = 17);
	CHECK(&model_zen3, "any", NULL, "!fixed period above 16", .period = 16);
	CHECK(&model_zen3, "any", NULL, "!fixed period above 16", .frequency = 1000);
	CHECK(&model_zen3, "any", "cycles", "!only on taken branches");
	CHECK(&model_zen3, "in_tx", NULL, "!BRS cannot record -j in_tx");
}

TEST(amd_lbr_v2)
{
	CHECK(&model_zen4, "any_ret", NULL, "rc4=4:c4 F999 any_ret,save_type", .frequency = 999);
	CHECK(&model_zen4, "any,no_cycles,priv", "cycles:P",
	      "cycles:P=0:0 F4000 any,save_type,priv; drops no_cycles");
	CHECK(&model_zen4, "any", "cycles:p", "!goes to IBS");
	CHECK(&model_zen4, "stack", NULL, "!LbrExtV2 cannot record -j stack");
}

TEST(arm_brbe)
{
	CHECK(&model_brbe, "ind_call,k", NULL, "rc=8:c c200003 ind_call,k,save_type");
	CHECK(&model_brbe, "hv", NULL, "rc=8:c c200003 any,hv,save_type");
	CHECK(&model_brbe, "any,abort_tx", NULL, "!BRBE cannot record -j abort_tx");
	CHECK(&model_brbe_big_little, "any", NULL,
	      "big/branches/=0:900000004 c400009 any,save_type");
	CHECK(&model_brbe_big_little, "any", "little/cycles/", "!found no BRBE");
}

TEST(power_bhrb)
{
	struct pmu_model emulated = model_power10;

	CHECK(&model_power10, "cond", NULL, "r200fa=4:200fa c200003 cond");
	CHECK(&model_power10, "any,cond", NULL, "r200fa=4:200fa c200003 any");
	CHECK(&model_power10, "cond,ind_call", NULL,
	      "r200fa=4:200fa c200003 any; defers ind_call,cond");
	CHECK(&model_power9, "cond,save_type", NULL,
	      "r200fa=4:200fa c200003 any; defers cond; drops save_type");
	emulated.counts_only_instructions = true;
	CHECK(&emulated, "any", NULL, "instructions=0:1 c2000003 any");
}

TEST(rates_and_events_without_stacks)
{
	CHECK(&model_power9, "any", "cs,cycles/period=7/,r1",
	      "cycles/period=7/=0:0 c7 any; r1=4:1 c99 any; cs=1:3 c99 ", .period = 99);
	CHECK(&model_power9, "any", NULL, "r200fa=4:200fa F50000 any", .frequency = 1000000);
	CHECK(&model_skylake, "any", "cpu-clock", "!only those take a branch stack");
}

static void check_lack(struct pmu_model model, const char *release, const char *cpuinfo,
                       const char *sysfs, const char *expected)
{
	model.release = release;
	model.cpuinfo = cpuinfo ? cpuinfo : model.cpuinfo;
	model.sysfs = sysfs;
	CHECK(&model, "any", NULL, expected);
}

TEST(each_lack_of_hardware_has_its_cause)
{
	static const char guest[] = "flags\t\t: fpu hypervisor\n";
	struct pmu_model denied = model_skylake;

	check_lack(model_skylake, "6.1.0", guest, "", "!virtual machine has no PMU");
	check_lack(model_skylake, "6.1.0", guest, "cpu/type=4",
	           "!virtual machine has no branch buffer");
	check_lack(model_skylake, "5.4.0-42", NULL, "cpu/type=4", "!5.4.0-42 is too old");
	check_lack(model_zen4, "5.15.0", NULL, "cpu/type=4", "!too old for AMD's LbrExtV2");
	check_lack(model_zen3, "6.10.0", NULL, "cpu/type=4", "!neither BRS nor LbrExtV2");
	check_lack(model_zen3, "6.1.0", "vendor_id\t: AuthenticAMD\ncpu family\t: 23\n",
	           "cpu/type=4", "!before Zen 3");
	check_lack(model_brbe, "6.8.0", NULL, "pmu/type=8 pmu/cpus=0", "!too old for Arm's BRBE");
	check_lack(model_brbe, "7.0.0", NULL, "", "!found no PMU");
	denied.denial = EACCES;
	CHECK(&denied, "any", NULL, "!forbids");
}

static const struct {
	const struct pmu_model *model;
	enum buffer_kind kind;
	uint32_t depth;
	const char *deferred;
	const char *lacking;
} machines[] = {
	{&model_nehalem, BUFFER_INTEL_LBR, 16, "call", "stack,counter"},
	{&model_skylake, BUFFER_INTEL_LBR, 32, "", "counter"},
	{&model_alder_lake, BUFFER_INTEL_ARCH_LBR, 32, "", "counter"},
	{&model_zen3, BUFFER_AMD_BRS, 16, "any_call,call,ind_call,ind_jmp,any_ret,cond",
         "stack,abort_tx,in_tx,no_tx,no_flags,no_cycles,save_type,hw_index,priv,counter"},
	{&model_zen4, BUFFER_AMD_LBR_V2, 16, "",
         "stack,abort_tx,in_tx,no_tx,no_flags,no_cycles,counter"},
	{&model_brbe, BUFFER_ARM_BRBE, 64, "", "stack,abort_tx,in_tx,no_tx,counter"},
	{&model_power10, BUFFER_POWER_BHRB, 32, "call,ind_jmp,any_ret",
         "stack,abort_tx,in_tx,no_tx,no_flags,no_cycles,save_type,hw_index,priv,counter"},
};

TEST(probing_finds_each_kind_and_its_filters)
{
	for (size_t i = 0; i < COUNT_OF(machines); i++) {
		struct modelled_machine modelled;

		modelled_machine_open(&modelled, machines[i].model);
		assert_int_equal(modelled.machine.cores.count,
		                 machines[i].model == &model_alder_lake ? 2 : 1);
		array_for_each(core, &modelled.machine.cores) {
			const struct pmu_finding found =
				findings_probe_pmu(&modelled.machine, core, &modelled.trial);
			const uint64_t lacking = PROBED_FILTERS & ~(found.native | found.deferred);

			assert_int_equal(core->kind, machines[i].kind);
			assert_int_equal(core->depth, machines[i].depth);
			assert_string_equal(branch_filter_name(found.deferred).text,
			                    machines[i].deferred);
			assert_string_equal(branch_filter_name(lacking).text, machines[i].lacking);
		}
		modelled_machine_close(&modelled);
	}
}

static void check_keeps_the_request(const struct modelled_machine *modelled, uint64_t asked)
{
	const struct plan_request request = {.filter = asked};
	const uint64_t exact = FILTER_CALL_STACK | FILTER_TRANSACTIONS | FILTER_PRIVILEGES;
	const uint64_t implied =
		(asked & (FILTER_CALL_STACK | FILTER_PRIVILEGES)) == FILTER_CALL_STACK ? FILTER_USER
										       : 0;
	struct plan plan;
	struct error err;

	if (!plan_make(&plan, &modelled->machine, &request, &modelled->trial, &err)) {
		assert_true(asked & (FILTER_CALL_STACK | FILTER_TRANSACTIONS));
		return;
	}
	array_for_each(spec, &plan.events.specs) {
		const uint64_t used = spec->attr.branch_sample_type;

		assert_int_equal(modelled->trial.open(&modelled->trial, spec->pmu, &spec->attr), 0);
		assert_int_equal(used & exact, (asked | implied) & exact);
		assert_true(spec->attr.exclude_guest);
		assert_int_equal(asked & FILTER_DETAILS & ~used, plan.dropped);
		for (enum branch_type type = 0; type < BRANCH_TYPE_COUNT; type++)
			assert_int_equal(branch_filter_admits(used, type) &&
			                         branch_filter_admits(plan.deferred, type),
			                 branch_filter_admits(asked, type));
	}
	plan_free(&plan);
}

TEST(any_filter_gives_attrs_that_open_and_select_the_same_branches)
{
	uint64_t seed = 6;

	for (size_t i = 0; i < COUNT_OF(machines); i++) {
		struct modelled_machine modelled;

		modelled_machine_open(&modelled, machines[i].model);
		for (int round = 0; round < 1000; round++) {
			uint64_t asked = 0;

			for (int bits = 0; bits <= round % 5; bits++)
				asked |= UINT64_C(1) << random_below(&seed, 20);
			check_keeps_the_request(&modelled, branch_filter_complete(asked));
		}
		modelled_machine_close(&modelled);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(intel_lbr),
		cmocka_unit_test(intel_arch_lbr_on_a_hybrid_machine),
		cmocka_unit_test(amd_brs),
		cmocka_unit_test(amd_lbr_v2),
		cmocka_unit_test(arm_brbe),
		cmocka_unit_test(power_bhrb),
		cmocka_unit_test(rates_and_events_without_stacks),
		cmocka_unit_test(each_lack_of_hardware_has_its_cause),
		cmocka_unit_test(probing_finds_each_kind_and_its_filters),
		cmocka_unit_test(any_filter_gives_attrs_that_open_and_select_the_same_branches),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
