#include "symbols/symbolizer/mp-unwinder.h"

#include "symbols/symbolizer/mp-object.h"

enum {
    CACHE_SLOTS = 1 << 13,
    MAX_FRAMES = 1 << 14, /* more than the largest copy of a stack can hold */
};

const MpArchitecture mp_x86_64 = { 8, 7, 6, 16, MP_MAX_REGISTERS, G_MAXUINT64 };
const MpArchitecture mp_i386 = { 4, 4, 5, 8, MP_MAX_REGISTERS, G_MAXUINT32 };
const MpArchitecture mp_aarch64 = { 8, 31, 29, MP_MAX_REGISTERS, 30, G_MAXUINT64 >> 16 };

typedef struct {
    const MpAddressSpace *space;
    guint64 address;
    const MpUnwindRule *rule; /* or NULL */
    gboolean is_mapped;
} Slot;

struct MpUnwinder {
    Slot cache[CACHE_SLOTS];
};

MpUnwinder *mp_unwinder_new(void)
{
    return g_new0(MpUnwinder, 1);
}

void mp_unwinder_free(MpUnwinder *unwinder)
{
    g_free(unwinder);
}

static const Slot *look_up(MpUnwinder *unwinder, const MpAddressSpace *space, guint64 address)
{
    Slot *slot = &unwinder->cache[mp_hash_pair(GPOINTER_TO_SIZE(space), address) % CACHE_SLOTS];

    if (slot->space != space || slot->address != address) {
        MpPlace place = mp_address_space_find(space, address);

        *slot = (Slot){ space, address };
        slot->is_mapped = place.object != NULL && place.object->id.kind != MP_OBJECT_DATA;
        slot->rule = slot->is_mapped ? mp_object_unwind_rule(place.object, place.offset) : NULL;
    }
    return slot;
}

gboolean mp_unwinder_is_in_leaf(MpUnwinder *unwinder, const MpAddressSpace *space, guint64 pc)
{
    const MpUnwindRule *rule = look_up(unwinder, space, pc)->rule;

    return rule != NULL && !rule->saves_return && !rule->is_outermost;
}

/* Code from a JIT compiler has no rules, but it usually keeps a chain of frame pointers. */
static gboolean follow_frame_pointer(const MpArchitecture *architecture, MpThreadState *state,
                                     guint64 *out_return)
{
    guint64 *frame = &state->registers[architecture->frame_pointer];
    guint64 *stack = &state->registers[architecture->stack_pointer];
    guint64 record = *frame;

    if ((state->known >> architecture->frame_pointer & 1) == 0 || record < *stack ||
        record - *stack > 1 << 20 || record % architecture->word_size != 0)
        return FALSE;
    *stack = record + (guint64)2 * architecture->word_size;
    return mp_thread_state_read(state, record, frame) &&
           mp_thread_state_read(state, record + architecture->word_size, out_return);
}

static gboolean step(const MpArchitecture *architecture, const MpUnwindRule *rule,
                     MpThreadState *state, guint64 *pc)
{
    if (architecture->program_counter < MP_MAX_REGISTERS) {
        state->registers[architecture->program_counter] = *pc;
        state->known |= 1U << architecture->program_counter;
    }
    if (rule == NULL)
        return follow_frame_pointer(architecture, state, pc);
    if (!mp_unwind_rule_apply(rule, architecture->stack_pointer, state))
        return FALSE;
    *pc = state->registers[rule->return_register];
    return TRUE;
}

MpUnwound mp_unwind(MpUnwinder *unwinder, const MpArchitecture *architecture,
                    const MpAddressSpace *space, guint64 pc, MpThreadState *state,
                    GArray *addresses)
{
    const guint64 *stack = &state->registers[architecture->stack_pointer];
    gboolean was_interrupted = TRUE;

    state->word_size = architecture->word_size;
    for (guint depth = 0; depth < MAX_FRAMES; depth++) {
        /* A call may be the last instruction of its function, so look before the return address. */
        guint64 address = was_interrupted ? pc : pc - 1;
        const Slot *slot = look_up(unwinder, space, address);
        const MpUnwindRule *rule = slot->rule;
        guint64 callee_stack = *stack, callee_pc = pc;

        if (depth > 0 && !slot->is_mapped)
            return MP_UNWOUND_LOST;

        /* Nothing called the code that returns from a signal handler, so it starts at @pc. */
        g_array_append_vals(addresses, rule != NULL && rule->is_signal_frame ? &pc : &address, 1);
        if (rule != NULL && rule->is_outermost)
            return MP_UNWOUND_WHOLE;
        state->read_past_stack = FALSE;
        if (!step(architecture, rule, state, &pc))
            return state->read_past_stack ? MP_UNWOUND_STACK_END : MP_UNWOUND_LOST;
        pc &= architecture->address_mask;
        if (pc == 0)
            return rule != NULL ? MP_UNWOUND_WHOLE : MP_UNWOUND_LOST;

        /* Only a function that was interrupted can be without a frame of its own. */
        gboolean may_be_frameless = was_interrupted && pc != callee_pc;
        was_interrupted = rule != NULL && rule->is_signal_frame;
        if (!was_interrupted &&
            (*stack < callee_stack || (*stack == callee_stack && !may_be_frameless)))
            return MP_UNWOUND_LOST;
    }
    return MP_UNWOUND_LOST;
}
