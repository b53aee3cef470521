/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The state that translated code, its runtime (runtime.S) and the C around them share.
 *
 * While translated code runs, the thread's general registers and arithmetic flags are in the CPU's
 * own, except rsp: that stays brrec's, so that signals are safe, and points at a `struct frame`.
 */
#ifndef BRREC_RECORD_LOOKAHEAD_EXECUTOR_MACHINE_H
#define BRREC_RECORD_LOOKAHEAD_EXECUTOR_MACHINE_H

#define PAGE_BITS 12
#define TLB_ENTRIES 512
#define BLOCK_SLOTS (1 << 17)
#define BLOCK_HASH_FACTOR 0x2f0b4c47
#define BLOCK_OFFSET_BITS 24
/* An XSAVE area up to the last AVX-512 register. What follows (PKRU, AMX) is never loaded. */
#define XSTATE_SIZE 2688

/* What the runtime asks of C. */
#define REQUEST_START 0  /* load the thread's state, then as REQUEST_BLOCK */
#define REQUEST_BLOCK 1  /* set frame->next to the code for frame->block */
#define REQUEST_READ 2   /* turn machine->address into a pointer */
#define REQUEST_WRITE 3  /* the same, for writing */
#define REQUEST_VECTOR 4 /* make the vector state live */
#define REQUEST_FAULT 5  /* the CPU refused the instruction at machine->site */

/* Offsets for the assembler. executor.c checks them against the structures. */
#define FRAME_RSP 0
#define FRAME_VALUE 8
#define FRAME_BLOCK 16
#define FRAME_FS 24
#define FRAME_GS 32
#define FRAME_NEXT 40
#define FRAME_MACHINE 48
#define FRAME_SIZE 56

#define MACHINE_FLAGS 128
#define MACHINE_FRAME 136
#define MACHINE_SERVE 144
#define MACHINE_ADDRESS 152
#define MACHINE_SIZE 160
#define MACHINE_SITE 168
#define MACHINE_NEWEST 176
#define MACHINE_ENTRIES 184
#define MACHINE_BUDGET 192
#define MACHINE_SLOTS 200
#define MACHINE_CODE 208
#define MACHINE_CONSTANT_STAMP 216
#define MACHINE_RUN_STAMP 224
#define MACHINE_XSAVE_MASK 232
#define MACHINE_VECTOR_LIVE 236
#define MACHINE_HOST_MXCSR 240
#define MACHINE_XSTATE 256
#define MACHINE_READ_TLB (MACHINE_XSTATE + XSTATE_SIZE)
#define MACHINE_WRITE_TLB (MACHINE_READ_TLB + 16 * TLB_ENTRIES)

#ifndef __ASSEMBLER__

#include <stdbool.h>
#include <stdint.h>

#include "branch/entry.h"

#define PAGE_BYTES ((uint64_t)1 << PAGE_BITS)

/* General registers, numbered as instructions number them. */
enum gpr {
	GPR_RAX,
	GPR_RCX,
	GPR_RDX,
	GPR_RBX,
	GPR_RSP,
	GPR_RBP,
	GPR_RSI,
	GPR_RDI,
	GPR_COUNT = 16
};

struct frame {
	uint64_t rsp;   /* the thread's */
	uint64_t value; /* being pushed, just popped, or the target of an indirect branch */
	uint64_t block; /* the thread's address of the block that is running */
	uint64_t fs_base;
	uint64_t gs_base;
	const void *next;
	struct machine *machine;
};

struct tlb_entry {
	uint64_t page;   /* its number, or TLB_EMPTY */
	uint64_t offset; /* from the thread's addresses to the copy's */
};

#define TLB_EMPTY UINT64_MAX

/*
 * Finds a translated block. It may run if its stamp is one of the machine's two; else it must first
 * be compared with the thread's memory.
 */
struct block_slot {
	uint64_t address;
	uint64_t stamp_and_offset; /* 0 in an empty slot */
};

struct machine {
	uint64_t gpr[GPR_COUNT]; /* during a request; not rsp */
	uint8_t overflow_flag;
	uint8_t low_flags; /* as lahf gives them */
	struct frame *frame;
	/* Answers a request. False ends the run. */
	bool (*serve)(struct machine *machine, int request);
	uint64_t address;
	uint64_t size;
	const uint8_t *site; /* within the code of the instruction that asks; NULL for a branch */
	struct branch_entry *newest; /* moves down, until it meets `entries` */
	struct branch_entry *entries;
	int64_t budget; /* instructions left */
	struct block_slot *slots;
	const uint8_t *code;
	uint64_t constant_stamp; /* of blocks checked against this process's constant pages */
	uint64_t run_stamp;      /* of other blocks, checked since code was last written to */
	uint32_t xsave_mask;     /* 0 on a CPU that has only FXSAVE */
	uint32_t vector_live;    /* whether translated code runs with `xstate` in the CPU */
	uint32_t host_mxcsr;
	_Alignas(64) uint8_t xstate[XSTATE_SIZE];
	struct tlb_entry read_tlb[TLB_ENTRIES];
	struct tlb_entry write_tlb[TLB_ENTRIES];
};

/* The runtime's entry points, in the order of the table in runtime.S, which describes them. */
enum routine {
	ROUTINE_NONE,
	ROUTINE_ENTER,
	ROUTINE_FAULT,
	ROUTINE_NEED_VECTOR,
	ROUTINE_PUSH,
	ROUTINE_POP,
	ROUTINE_FALL_THROUGH,
	ROUTINE_JUMP,
	ROUTINE_JUMP_INDIRECT,
	ROUTINE_CALL,
	ROUTINE_CALL_INDIRECT,
	ROUTINE_RETURN,
	ROUTINE_READ,                     /* one each for rsi, rdi, rbx and rbp */
	ROUTINE_WRITE = ROUTINE_READ + 4, /* likewise */
	ROUTINE_COUNT = ROUTINE_WRITE + 4,
};

/* Position-independent code, to be copied to where translated code can reach it. */
extern const uint8_t executor_runtime[];
extern const uint32_t executor_runtime_size;
extern const uint32_t executor_runtime_offsets[ROUTINE_COUNT];

#endif
#endif
