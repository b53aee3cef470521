// SPDX-License-Identifier: GPL-2.0-only
#include "report/coresight/decoder.h"

#include <opencsd/c_api/opencsd_c_api.h>
#include <string.h>

#include "base/macros.h"
#include "report/coresight/flow.h"

enum {
	TRACE_ID_MASK = 0x7f,
	STEP_SIZE = 1024,     /* one byte can hold 24 branches */
	PTM_ARCHITECTURE = 3, /* in bits 8 to 11 of ETMIDR */
};

struct trace_decoder {
	dcd_tree_handle_t tree;
	bool framed;
	struct trace_yield *yield;
	struct flow *flows[TRACE_ID_MASK + 1]; /* by trace ID; unformatted trace uses the first */
	struct trace_stretch stretch;
	uint64_t position;
};

static struct flow *flow_of(const struct trace_decoder *decoder, uint8_t trace_id)
{
	return decoder->flows[decoder->framed ? trace_id & TRACE_ID_MASK : 0];
}

static ocsd_datapath_resp_t take_element(const void *context, const ocsd_trc_index_t index,
                                         const uint8_t trace_id,
                                         const ocsd_generic_trace_elem *element)
{
	struct flow *flow = flow_of(context, trace_id);

	(void)index;
	if (flow)
		flow_add(flow, element);
	return OCSD_RESP_CONT;
}

static uint32_t read_code(const void *context, const ocsd_vaddr_t address,
                          const ocsd_mem_space_acc_t space, const uint8_t trace_id,
                          const uint32_t wanted, uint8_t *bytes)
{
	const struct flow *flow = flow_of(context, trace_id);

	(void)space;
	if (!flow)
		return 0;
	const struct object_code code = trace_yield_code(flow->yield, flow->origin.pid, address);
	size_t size = MIN(code.size, wanted);

	/* OpenCSD caches what it reads, and only for ETMv4 forgets it when the process changes. */
	if (flow->unit->kind == CORESIGHT_ETM3)
		size = MIN(size, sizeof(uint32_t));
	if (size > 0)
		memcpy(bytes, code.bytes, size);
	return (uint32_t)size;
}

static bool is_ptm(const struct coresight_unit *unit)
{
	return unit->kind == CORESIGHT_ETM3 &&
	       (unit->registers[CORESIGHT_ETM3_IDR] >> 8 & 0xf) == PTM_ARCHITECTURE;
}

static bool etm4_has_address(const ocsd_etmv4_i_pkt *packet)
{
	return (packet->type >= ETM4_PKT_I_ADDR_CTXT_L_32IS0 &&
	        packet->type <= ETM4_PKT_I_ADDR_CTXT_L_64IS1) ||
	       (packet->type >= ETM4_PKT_I_ADDR_MATCH && packet->type <= ETM4_PKT_I_ADDR_L_64IS1);
}

/* The elements do not say which addresses came from the return stack, but the packets do. */
static void watch_packet(const void *context, const ocsd_datapath_op_t op,
                         const ocsd_trc_index_t index, const void *packet, const uint32_t size,
                         const uint8_t *bytes)
{
	struct flow *flow = (struct flow *)context;
	const ocsd_etmv4_i_pkt *etm4 = packet;
	const ocsd_ptm_pkt *ptm = packet;

	(void)index, (void)size, (void)bytes;
	if (op != OCSD_OP_DATA || !packet)
		return;
	if (flow->unit->kind != CORESIGHT_ETM3) {
		if (etm4_has_address(etm4))
			return_guard_tell(&flow->returns, etm4->v_addr.val);
	} else if (ptm->type == PTM_PKT_BRANCH_ADDRESS || ptm->type == PTM_PKT_I_SYNC) {
		return_guard_tell(&flow->returns, ptm->addr.val);
	}
}

static ocsd_err_t create(dcd_tree_handle_t tree, const char *protocol, const void *config)
{
	unsigned char trace_id;

	return ocsd_dt_create_decoder(tree, protocol, OCSD_CREATE_FLG_FULL_DECODER, config,
	                              &trace_id);
}

static ocsd_err_t create_etm3(dcd_tree_handle_t tree, const struct coresight_unit *unit,
                              uint32_t trace_id)
{
	const uint32_t *registers = unit->registers;
	const ocsd_etmv3_cfg etm = {.reg_idr = registers[CORESIGHT_ETM3_IDR],
	                            .reg_ctrl = registers[CORESIGHT_CONFIG],
	                            .reg_ccer = registers[CORESIGHT_ETM3_CCER],
	                            .reg_trc_id = trace_id,
	                            .arch_ver = ARCH_V7,
	                            .core_prof = profile_CortexA};
	const ocsd_ptm_cfg ptm = {.reg_idr = etm.reg_idr,
	                          .reg_ctrl = etm.reg_ctrl,
	                          .reg_ccer = etm.reg_ccer,
	                          .reg_trc_id = trace_id,
	                          .arch_ver = ARCH_V7,
	                          .core_prof = profile_CortexA};

	return is_ptm(unit) ? create(tree, OCSD_BUILTIN_DCD_PTM, &ptm)
	                    : create(tree, OCSD_BUILTIN_DCD_ETMV3, &etm);
}

/* The latest architecture suits all: an older core never runs the branches that it added. */
static ocsd_err_t create_etm4(dcd_tree_handle_t tree, const struct coresight_unit *unit,
                              uint32_t trace_id)
{
	const uint32_t *registers = unit->registers;
	const ocsd_etmv4_cfg etm = {.reg_idr0 = registers[CORESIGHT_IDR0],
	                            .reg_idr1 = registers[CORESIGHT_IDR1],
	                            .reg_idr2 = registers[CORESIGHT_IDR2],
	                            .reg_idr8 = registers[CORESIGHT_IDR8],
	                            .reg_configr = registers[CORESIGHT_CONFIG],
	                            .reg_traceidr = trace_id,
	                            .arch_ver = ARCH_AA64,
	                            .core_prof = profile_CortexA};
	const ocsd_ete_cfg ete = {.reg_idr0 = etm.reg_idr0,
	                          .reg_idr1 = etm.reg_idr1,
	                          .reg_idr2 = etm.reg_idr2,
	                          .reg_idr8 = etm.reg_idr8,
	                          .reg_devarch = registers[CORESIGHT_DEVARCH],
	                          .reg_configr = etm.reg_configr,
	                          .reg_traceidr = trace_id,
	                          .arch_ver = ARCH_AA64,
	                          .core_prof = profile_CortexA};

	return unit->kind == CORESIGHT_ETE ? create(tree, OCSD_BUILTIN_DCD_ETE, &ete)
	                                   : create(tree, OCSD_BUILTIN_DCD_ETMV4I, &etm);
}

static bool check(ocsd_err_t result, struct error *err)
{
	char text[256];

	if (result == OCSD_OK)
		return true;
	ocsd_err_str(result, text, sizeof(text));
	return error_set(err, "OpenCSD cannot decode this trace: %s", text);
}

bool trace_decoder_add_unit(struct trace_decoder *decoder, const struct coresight_unit *unit,
                            struct error *err)
{
	const uint8_t trace_id =
		decoder->framed ? unit->registers[CORESIGHT_TRACE_ID] & TRACE_ID_MASK : 1;
	const uint8_t slot = decoder->framed ? trace_id : 0;

	if (!OCSD_IS_VALID_CS_SRC_ID(trace_id) || decoder->flows[slot])
		return true;
	struct flow *flow = decoder->flows[slot] = calloc(1, sizeof(*flow));
	if (!flow)
		return error_no_memory(err);
	flow->unit = unit;
	flow->yield = decoder->yield;
	if (!check(unit->kind == CORESIGHT_ETM3 ? create_etm3(decoder->tree, unit, trace_id)
	                                        : create_etm4(decoder->tree, unit, trace_id),
	           err))
		return false;
	if (!flow_has_return_stack(flow) || (unit->kind == CORESIGHT_ETM3 && !is_ptm(unit)))
		return true;
	return check(ocsd_dt_attach_packet_callback(decoder->tree, slot, OCSD_C_API_CB_PKT_MON,
	                                            (void *)watch_packet, flow),
	             err);
}

bool trace_decoder_complete(struct trace_decoder *decoder, struct error *err)
{
	return check(ocsd_dt_set_gen_elem_outfn(decoder->tree, take_element, decoder), err);
}

static bool open_tree(struct trace_decoder *decoder, struct error *err)
{
	/* The kernel marks lost frames with four synchronisation words. */
	decoder->tree = ocsd_create_dcd_tree(
		decoder->framed ? OCSD_TRC_SRC_FRAME_FORMATTED : OCSD_TRC_SRC_SINGLE,
		OCSD_DFRMTR_FRAME_MEM_ALIGN | OCSD_DFRMTR_RESET_ON_4X_FSYNC);
	if (!decoder->tree)
		return error_no_memory(err);
	return check(ocsd_dt_add_callback_trcid_mem_acc(decoder->tree, 0, UINT64_MAX,
	                                                OCSD_MEM_SPACE_ANY, read_code, decoder),
	             err);
}

struct trace_decoder *trace_decoder_new(bool framed, struct trace_yield *yield, struct error *err)
{
	struct trace_decoder *decoder = calloc(1, sizeof(*decoder));

	if (!decoder) {
		(void)error_no_memory(err);
		return NULL;
	}
	decoder->framed = framed;
	decoder->yield = yield;
	if (!open_tree(decoder, err)) {
		trace_decoder_free(decoder);
		return NULL;
	}
	return decoder;
}

void trace_decoder_begin(struct trace_decoder *decoder, const struct trace_stretch *stretch)
{
	decoder->stretch = *stretch;
	if (decoder->framed)
		decoder->stretch.size -= stretch->size % OCSD_DFRMTR_FRAME_SIZE;
	decoder->position = 0;
	decoder->yield->totals.bytes += stretch->size;
	for (size_t i = 0; i < COUNT_OF(decoder->flows); i++)
		if (decoder->flows[i])
			flow_begin(decoder->flows[i], &stretch->origin);
}

/* Leaves every unit waiting for its next synchronisation packet. */
static void reset(struct trace_decoder *decoder)
{
	ocsd_dt_process_data(decoder->tree, OCSD_OP_RESET, 0, 0, NULL, NULL);
	for (size_t i = 0; i < COUNT_OF(decoder->flows); i++)
		if (decoder->flows[i])
			flow_break(decoder->flows[i]);
}

bool trace_decoder_step(struct trace_decoder *decoder)
{
	const uint32_t size = (uint32_t)MIN(STEP_SIZE, decoder->stretch.size - decoder->position);
	const uint32_t unit = decoder->framed ? OCSD_DFRMTR_FRAME_SIZE : 1;
	uint32_t used = 0;

	if (size == 0) {
		ocsd_dt_process_data(decoder->tree, OCSD_OP_EOT, 0, 0, NULL, NULL);
		reset(decoder);
		return false;
	}
	const ocsd_datapath_resp_t response = ocsd_dt_process_data(
		decoder->tree, OCSD_OP_DATA, (ocsd_trc_index_t)decoder->position, size,
		decoder->stretch.bytes + decoder->position, &used);
	if (!OCSD_DATA_RESP_IS_CONT(response) || used == 0) {
		decoder->yield->totals.errors++;
		reset(decoder);
	}
	decoder->position += MIN(size, ROUND_UP(MAX(used, 1), unit));
	return true;
}

void trace_decoder_free(struct trace_decoder *decoder)
{
	if (!decoder)
		return;
	if (decoder->tree)
		ocsd_destroy_dcd_tree(decoder->tree);
	for (size_t i = 0; i < COUNT_OF(decoder->flows); i++)
		free(decoder->flows[i]);
	free(decoder);
}
