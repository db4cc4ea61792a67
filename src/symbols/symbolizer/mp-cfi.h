/* Call frame information: how to get a caller's registers from those of the function it called. */
#pragma once
#include "base/mp-text.h"

#include <elfutils/libdw.h>

#define MP_MAX_REGISTERS 32

/* A thread at one frame of its stack. Registers have their DWARF numbers. */
typedef struct {
    guint64 registers[MP_MAX_REGISTERS];
    guint32 known; /* a bit for each register */

    MpText stack; /* a copy of the memory from @stack_start up */
    guint64 stack_start;
    guint word_size;
    gboolean big_endian;
    gboolean read_past_stack; /* a word was wanted from above the copy */
} MpThreadState;

/* FALSE if the word at @address is not in the copy of the stack. */
gboolean mp_thread_state_read(MpThreadState *state, guint64 address, guint64 *out_word);

typedef struct MpUnwindStep MpUnwindStep;

/* The rule for one address. */
typedef struct {
    gboolean is_outermost;    /* the function starts a thread, and has no caller */
    gboolean is_signal_frame; /* its caller was interrupted, and made no call */
    gboolean saves_return;    /* the return address is no longer in its register */
    guint return_register;

    /* Private. The first step gives the canonical frame address. */
    guint n_steps;
    MpUnwindStep *steps;
} MpUnwindRule;

/* Returns: (transfer full) (nullable): the rule at @address. It needs @cfi no longer. */
MpUnwindRule *mp_unwind_rule_new(Dwarf_CFI *cfi, guint64 address);
void mp_unwind_rule_free(MpUnwindRule *rule);

/* Gives @state the caller's registers. FALSE if the return address cannot be found. */
gboolean mp_unwind_rule_apply(const MpUnwindRule *rule, guint stack_pointer, MpThreadState *state);
