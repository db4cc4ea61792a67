/* libdw gives each register's rule as a DWARF expression, which a small stack machine evaluates. */
#include "symbols/symbolizer/mp-cfi.h"

#include "base/mp-cursor.h"

#include <dwarf.h>

enum {
    MAX_VALUES = 32,
    FRAME_ADDRESS = MP_MAX_REGISTERS, /* as the base of a step */
};

/* How to get one register of the caller. */
struct MpUnwindStep {
    guint target;
    gboolean gives_value; /* and not the address at which the value was saved */

    /* Nearly all are a register or the frame address, plus a number. Those have no @ops. */
    guint64 base, addend;
    gsize n_ops;
    Dwarf_Op *ops;
};

typedef struct {
    MpThreadState *state;
    guint64 frame_address;
    guint64 values[MAX_VALUES];
    guint depth;
    gboolean failed;
} Machine;

gboolean mp_thread_state_read(MpThreadState *state, guint64 address, guint64 *out_word)
{
    MpCursor stack = mp_cursor(state->stack);

    if (address < state->stack_start)
        return FALSE;
    stack.big_endian = state->big_endian;
    mp_cursor_bytes(&stack, address - state->stack_start);
    *out_word = mp_cursor_uint(&stack, state->word_size);
    state->read_past_stack |= stack.failed;
    return !stack.failed;
}

static void add_step(GArray *steps, guint target, const Dwarf_Op *ops, gsize n_ops)
{
    guint8 last = ops[n_ops - 1].atom;
    MpUnwindStep step = { .target = target,
                          .gives_value = last == DW_OP_stack_value || last == DW_OP_regx,
                          .n_ops = n_ops - (last == DW_OP_stack_value ? 1 : 0) };

    if (step.n_ops == 1 && ops[0].atom == DW_OP_bregx && ops[0].number < MP_MAX_REGISTERS) {
        step.base = ops[0].number;
        step.addend = ops[0].number2;
    } else if (ops[0].atom == DW_OP_call_frame_cfa &&
               (step.n_ops == 1 || (step.n_ops == 2 && ops[1].atom == DW_OP_plus_uconst))) {
        step.base = FRAME_ADDRESS;
        step.addend = step.n_ops == 2 ? ops[1].number : 0;
    } else {
        step.ops = g_memdup2(ops, n_ops * sizeof *ops);
    }
    g_array_append_val(steps, step);
}

/* A register with no expression keeps its value, but an undefined return address ends the stack. */
static void add_register_steps(MpUnwindRule *rule, Dwarf_Frame *frame, GArray *steps)
{
    for (guint number = 0; number < MP_MAX_REGISTERS; number++) {
        Dwarf_Op room[3], *ops;
        size_t n_ops;

        if (dwarf_frame_register(frame, (int)number, room, &ops, &n_ops) != 0)
            continue;
        if (n_ops > 0)
            add_step(steps, number, ops, n_ops);
        if (number == rule->return_register) {
            rule->saves_return = n_ops > 0;
            rule->is_outermost = n_ops == 0 && ops != NULL;
        }
    }
}

MpUnwindRule *mp_unwind_rule_new(Dwarf_CFI *cfi, guint64 address)
{
    g_autofree Dwarf_Frame *frame = NULL;
    bool is_signal_frame = false;
    Dwarf_Op *ops;
    size_t n_ops;

    if (cfi == NULL || dwarf_cfi_addrframe(cfi, address, &frame) != 0)
        return NULL;

    int return_register = dwarf_frame_info(frame, NULL, NULL, &is_signal_frame);
    if (return_register < 0 || return_register >= MP_MAX_REGISTERS ||
        dwarf_frame_cfa(frame, &ops, &n_ops) != 0 || n_ops == 0)
        return NULL;

    MpUnwindRule *rule = g_new0(MpUnwindRule, 1);
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(MpUnwindStep));
    rule->is_signal_frame = is_signal_frame;
    rule->return_register = (guint)return_register;
    add_step(steps, 0, ops, n_ops);
    add_register_steps(rule, frame, steps);
    rule->n_steps = steps->len;
    rule->steps = (MpUnwindStep *)g_array_free(steps, FALSE);
    return rule;
}

void mp_unwind_rule_free(MpUnwindRule *rule)
{
    for (guint i = 0; i < rule->n_steps; i++)
        g_free(rule->steps[i].ops);
    g_free(rule->steps);
    g_free(rule);
}

static void push(Machine *machine, guint64 value)
{
    if (machine->depth < MAX_VALUES)
        machine->values[machine->depth++] = value;
    else
        machine->failed = TRUE;
}

static guint64 peek(Machine *machine, guint64 below_top)
{
    machine->failed |= below_top >= machine->depth;
    return machine->failed ? 0 : machine->values[machine->depth - 1 - below_top];
}

static guint64 pop(Machine *machine)
{
    guint64 value = peek(machine, 0);

    machine->depth -= machine->failed ? 0 : 1;
    return value;
}

static guint64 register_value(Machine *machine, guint64 number)
{
    machine->failed |= number >= MP_MAX_REGISTERS || (machine->state->known >> number & 1) == 0;
    return machine->failed ? 0 : machine->state->registers[number];
}

static guint64 binary_operation(Machine *machine, guint8 atom)
{
    guint64 b = pop(machine);
    guint64 a = pop(machine);

    switch (atom) {
    case DW_OP_plus:
        return a + b;
    case DW_OP_minus:
        return a - b;
    case DW_OP_mul:
        return a * b;
    case DW_OP_and:
        return a & b;
    case DW_OP_or:
        return a | b;
    case DW_OP_xor:
        return a ^ b;
    case DW_OP_shl:
        return b < 64 ? a << b : 0;
    case DW_OP_shr:
        return b < 64 ? a >> b : 0;
    case DW_OP_eq:
        return a == b;
    case DW_OP_ne:
        return a != b;
    case DW_OP_lt:
        return (gint64)a < (gint64)b;
    case DW_OP_le:
        return (gint64)a <= (gint64)b;
    case DW_OP_gt:
        return (gint64)a > (gint64)b;
    case DW_OP_ge:
        return (gint64)a >= (gint64)b;
    default:
        machine->failed = TRUE;
        return 0;
    }
}

/* The value that @op pushes, after it has taken its operands. */
static guint64 operate(Machine *machine, const Dwarf_Op *op)
{
    guint64 word = 0;

    switch (op->atom) {
    case DW_OP_call_frame_cfa:
        return machine->frame_address;
    case DW_OP_plus_uconst:
        return pop(machine) + op->number;
    case DW_OP_bregx:
        return register_value(machine, op->number) + op->number2;
    case DW_OP_regx:
        return register_value(machine, op->number);
    case DW_OP_deref:
        machine->failed |= !mp_thread_state_read(machine->state, pop(machine), &word);
        return word;
    case DW_OP_dup:
        return peek(machine, 0);
    case DW_OP_over:
        return peek(machine, 1);
    case DW_OP_pick:
        return peek(machine, op->number);
    case DW_OP_neg:
        return -pop(machine);
    case DW_OP_not:
        return ~pop(machine);
    default:
        break;
    }
    if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
        return op->number;
    if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
        return op->atom - (guint64)DW_OP_lit0;
    if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
        return register_value(machine, op->atom - (guint64)DW_OP_breg0) + op->number;
    return binary_operation(machine, op->atom);
}

static gboolean run_ops(Machine *machine, const MpUnwindStep *step, guint64 *out_value)
{
    machine->depth = 0;
    for (gsize i = 0; i < step->n_ops; i++) {
        if (step->ops[i].atom == DW_OP_drop)
            pop(machine);
        else if (step->ops[i].atom != DW_OP_nop)
            push(machine, operate(machine, &step->ops[i]));
    }
    *out_value = pop(machine);
    return !machine->failed;
}

static inline gboolean evaluate(Machine *machine, const MpUnwindStep *step, guint64 *out_value)
{
    machine->failed = FALSE;
    if (step->ops != NULL)
        return run_ops(machine, step, out_value);
    *out_value = step->addend + (step->base == FRAME_ADDRESS ? machine->frame_address
                                                             : register_value(machine, step->base));
    return !machine->failed;
}

/*
 * Compilers leave a register's rule in force after the function has popped the register. Its place
 * is then below the stack pointer, where nothing was copied, but the register is right as it is.
 */
static gboolean find_register(Machine *machine, const MpUnwindStep *step, guint64 *out_value)
{
    MpThreadState *state = machine->state;

    if (!evaluate(machine, step, out_value))
        return FALSE;
    if (step->gives_value)
        return TRUE;
    if (*out_value >= state->stack_start)
        return mp_thread_state_read(state, *out_value, out_value);
    *out_value = register_value(machine, step->target);
    return !machine->failed;
}

gboolean mp_unwind_rule_apply(const MpUnwindRule *rule, guint stack_pointer, MpThreadState *state)
{
    guint64 values[MP_MAX_REGISTERS + 1];
    guint32 known = state->known | 1U << stack_pointer;
    Machine machine;

    machine.state = state;
    machine.frame_address = 0;
    if (!evaluate(&machine, &rule->steps[0], &machine.frame_address))
        return FALSE;
    for (guint i = 1; i < rule->n_steps; i++) {
        guint32 bit = 1U << rule->steps[i].target;

        values[i] = 0;
        known = find_register(&machine, &rule->steps[i], &values[i]) ? known | bit : known & ~bit;
    }
    state->registers[stack_pointer] = machine.frame_address;
    for (guint i = 1; i < rule->n_steps; i++)
        state->registers[rule->steps[i].target] = values[i];
    state->known = known;
    return (known >> rule->return_register & 1) != 0;
}
