// SPDX-License-Identifier: GPL-2.0-only
#include "record/probe/findings.h"

#include "record/coresight/setup.h"
#include "record/events/handle.h"
#include "record/tracepoints/tracepoints.h"

static void probe_filter(struct pmu_finding *finding, const struct machine *machine,
                         const struct trial *trial, uint64_t bit)
{
	const struct plan_request request = {.filter = branch_filter_complete(bit),
	                                     .only = finding->core};
	struct plan plan;
	struct error refusal;

	if (!plan_make(&plan, machine, &request, trial, &refusal))
		return;
	finding->deferred |= plan.deferred;
	finding->native |= bit & plan.events.specs.items[0].attr.branch_sample_type;
	plan_free(&plan);
}

struct pmu_finding findings_probe_pmu(const struct machine *machine, const struct branch_pmu *core,
                                      const struct trial *trial)
{
	const struct plan_request request = {.filter = FILTER_ANY, .only = core};
	struct pmu_finding finding = {.core = core};
	struct plan plan;

	if (!plan_make(&plan, machine, &request, trial, &finding.verdict.why_not))
		return finding;
	finding.verdict.available = true;
	finding.event = plan.events.specs.items[0];
	finding.counts = plan.counts;
	plan_free(&plan);
	for (uint64_t rest = PROBED_FILTERS; rest != 0; rest &= rest - 1)
		probe_filter(&finding, machine, trial, rest & -rest);
	return finding;
}

static struct verdict try_event(const char *name, const struct perf_event_attr *attr, pid_t tid,
                                int cpu)
{
	const int code = event_handle_try(attr, tid, cpu);
	struct verdict verdict = {0};

	verdict.available = code == 0 || refusal_report(code, name, attr, tid, &verdict.why_not);
	return verdict;
}

static bool probe_access(struct findings *findings, struct error *err)
{
	struct perf_event_attr dummy = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY};
	struct cpus online;

	if (!cpus_online(&online, err))
		return false;
	findings->rules = access_rules_read();
	findings->kernel_events = try_event("events in the kernel", &dummy, 0, -1);
	event_attr_set_privileges(&dummy, FILTER_USER);
	findings->user_events = try_event("events in user space", &dummy, 0, -1);
	findings->cpu_events =
		try_event("events on whole CPUs", &dummy, -1, cpus_next(&online, -1));
	return true;
}

static bool probe_hardware(struct findings *findings, struct error *err)
{
	const struct plan_request request = {.filter = FILTER_ANY};
	const struct machine *machine = &findings->machine;
	struct plan plan;

	findings->hardware.available =
		plan_make_on_host(&plan, machine, &request, &findings->hardware.why_not);
	plan_free(&plan);
	array_for_each(core, &machine->cores) {
		struct pmu_finding finding = findings_probe_pmu(machine, core, &trial_on_host);

		if (refusal_is_denial(finding.verdict.why_not.code) &&
		    !findings->user_events.available)
			finding.verdict = findings->user_events;
		if (!array_push(&findings->pmus, finding))
			return error_no_memory(err);
	}
	return true;
}

PRINTF_LIKE(1) static void ignore_notice(const char *format, ...)
{
	(void)format;
}

/* As far as sysfs tells: opening a trace event would claim a sink. */
static bool check_coresight(const struct machine *machine, struct error *err)
{
	struct coresight_info info = {0};
	struct event_list events = {0};
	struct cpus online;

	if (machine->arch != ARCH_ARM64 && machine->arch != ARCH_ARM32)
		return error_set(err, "only Arm CPUs have it");
	if (!pmu_list_find(&machine->pmus, CORESIGHT_PMU)) {
		error_set(err, "the kernel has no " CORESIGHT_PMU " PMU");
		return error_fix(err,
		                 "If the machine has CoreSight:  sudo modprobe coresight_etm4x");
	}

	const bool usable =
		cpus_online(&online, err) &&
		event_list_parse(&events, CORESIGHT_PMU "//u", &machine->pmus, err) &&
		coresight_set_up(&events.specs.items[0], &online, &info, ignore_notice, err) &&
		refusal_check_access(err);
	coresight_info_free(&info);
	event_list_free(&events);
	return usable;
}

/* By one that every kernel with tracepoints has. */
static struct verdict probe_tracepoints(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT, .sample_period = 1, .sample_type = PERF_SAMPLE_RAW};
	struct tracepoint_list list = {0};
	struct verdict verdict = {0};

	if (tracepoints_find("sched:sched_switch", &list, &verdict.why_not)) {
		attr.config = list.found.items[0].id;
		verdict = try_event(list.found.items[0].name, &attr, 0, -1);
	}
	tracepoint_list_free(&list);
	return verdict;
}

bool findings_gather(struct findings *findings, struct error *err)
{
	*findings = (struct findings){0};
	if (!machine_read_host(&findings->machine, err) || !probe_access(findings, err) ||
	    !probe_hardware(findings, err))
		return false;
	findings->coresight.available =
		check_coresight(&findings->machine, &findings->coresight.why_not);
	findings->tracepoints = probe_tracepoints();
	findings->lookahead.available =
		lookahead_check_support(&findings->lookahead_support, &findings->lookahead.why_not);
	return true;
}

const char *findings_engine(const struct findings *findings)
{
	if (findings->hardware.available)
		return "hardware";
	return findings->lookahead.available ? "lookahead" : NULL;
}

void findings_free(struct findings *findings)
{
	array_free(&findings->pmus);
	machine_free(&findings->machine);
}
