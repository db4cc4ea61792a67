/* Finds the callers of a sample from its registers and a copy of the top of its stack. */
#pragma once
#include "symbols/symbolizer/mp-address-space.h"
#include "symbols/symbolizer/mp-cfi.h"

/* Registers have their DWARF numbers. */
typedef struct {
    guint word_size;
    guint stack_pointer, frame_pointer;
    guint program_counter; /* MP_MAX_REGISTERS if DWARF has no number for it */
    guint link_register;   /* MP_MAX_REGISTERS if a call pushes the return address */
    guint64 address_mask;  /* the other bits of a return address are a signature */
} MpArchitecture;

extern const MpArchitecture mp_x86_64, mp_i386, mp_aarch64;

typedef enum {
    MP_UNWOUND_WHOLE,     /* up to the function that started the thread */
    MP_UNWOUND_STACK_END, /* the copy of the stack was too small */
    MP_UNWOUND_LOST,      /* some code had no rule, and no frame pointer that could be followed */
} MpUnwound;

/* Each thread needs its own. It caches rules by address, so spaces must outlive it. */
typedef struct MpUnwinder MpUnwinder;

MpUnwinder *mp_unwinder_new(void);
void mp_unwinder_free(MpUnwinder *unwinder);

/*
 * Appends @pc to @addresses (guint64), and then an address inside each call that led to it.
 * It changes the registers of @state.
 */
MpUnwound mp_unwind(MpUnwinder *unwinder, const MpArchitecture *architecture,
                    const MpAddressSpace *space, guint64 pc, MpThreadState *state,
                    GArray *addresses);

/* Whether the function at @pc is known to have its return address still in the link register. */
gboolean mp_unwinder_is_in_leaf(MpUnwinder *unwinder, const MpAddressSpace *space, guint64 pc);
