#include "read/perf-data/mp-perf-chain.h"

#include <fnmatch.h>
#include <sys/utsname.h>

enum {
    NOT_USED = 0xff,
    PC = MP_MAX_REGISTERS,
};

/* For each register in perf's order, its DWARF number. */
static const guint8 X86_64_REGISTERS[] = {
    0,        3,        2,        1,        4, 5, 6,  7,  PC, NOT_USED, NOT_USED, NOT_USED,
    NOT_USED, NOT_USED, NOT_USED, NOT_USED, 8, 9, 10, 11, 12, 13,       14,       15,
};
static const guint8 I386_REGISTERS[] = { 0, 3, 1, 2, 6, 7, 5, 4, PC };

static const MpArchitecture *find_architecture(const char *name)
{
    if (strcmp(name, "x86_64") == 0)
        return &mp_x86_64;
    if (g_str_has_prefix(name, "aarch64") || strcmp(name, "arm64") == 0)
        return &mp_aarch64;
    return fnmatch("i?86", name, 0) == 0 ? &mp_i386 : NULL;
}

MpChainContext mp_chain_context(const MpRecording *recording, const MpPerfScan *scan)
{
    struct utsname host;

    uname(&host);
    return (MpChainContext){
        recording, scan,
        find_architecture(recording->architecture != NULL ? recording->architecture : host.machine)
    };
}

/* A 64-bit kernel also runs 32-bit programs. */
static const MpArchitecture *architecture_of(const MpChainContext *context,
                                             const MpPerfSample *sample)
{
    if (sample->register_abi == MP_PERF_REGS_32)
        return context->architecture == &mp_aarch64 ? NULL : &mp_i386;
    return sample->register_abi == MP_PERF_REGS_64 ? context->architecture : NULL;
}

static guint dwarf_number(const MpArchitecture *architecture, guint index)
{
    if (architecture == &mp_x86_64)
        return index < sizeof X86_64_REGISTERS ? X86_64_REGISTERS[index] : NOT_USED;
    if (architecture == &mp_i386)
        return index < sizeof I386_REGISTERS ? I386_REGISTERS[index] : NOT_USED;
    return index <= PC ? index : NOT_USED;
}

/* Returns the program counter, or 0 if it was not recorded. */
static guint64 load_registers(const MpChainContext *context, const MpPerfSample *sample,
                              const MpArchitecture *architecture, MpThreadState *state)
{
    MpCursor values = mp_perf_cursor(context->recording, sample->registers);
    guint64 pc = 0;

    *state = (MpThreadState){ .stack = sample->stack, .big_endian = values.big_endian };
    for (guint64 bits = sample->attr->registers; bits != 0; bits &= bits - 1) {
        guint number = dwarf_number(architecture, (guint)__builtin_ctzll(bits));
        guint64 value = mp_cursor_uint(&values, 8);

        if (number == PC) {
            pc = value;
        } else if (number != NOT_USED) {
            state->registers[number] = value;
            state->known |= 1U << number;
        }
    }
    state->stack_start = state->registers[architecture->stack_pointer];
    return pc;
}

/* A chain on its way into an array that has room for it. */
typedef struct {
    guint64 *addresses;
    guint count, n_kernel;
    guint64 context;
    gboolean is_first; /* the next address is where the thread was interrupted, and no call */
} Copy;

/* A guest's addresses mean nothing on the host, and become 0. */
static inline void copy_address(Copy *copy, guint64 address)
{
    gboolean in_user = copy->context == MP_PERF_CONTEXT_USER;

    if (!in_user && copy->context != MP_PERF_CONTEXT_KERNEL)
        address = 0;
    copy->addresses[copy->count++] = address - (copy->is_first || address == 0 ? 0 : 1);
    copy->n_kernel = in_user ? copy->n_kernel : copy->count;
    copy->is_first = FALSE;
}

/* The chain starts with the sample's own address again, or with one just after it. */
static void copy_chain(Copy *copy, MpCursor chain)
{
    guint64 own_context = copy->context;
    gboolean at_start = copy->count > 0;

    while (mp_cursor_left(&chain) > 0) {
        guint64 entry = mp_cursor_uint(&chain, 8);

        if (entry >= MP_PERF_CONTEXT_LOWEST) {
            /* After the user's frames, such a value can only come from a broken frame pointer. */
            if (entry == MP_PERF_CONTEXT_USER_DEFERRED ||
                (!at_start && copy->count > copy->n_kernel))
                return;
            copy->context = entry;
            copy->is_first = TRUE;
            continue;
        }
        if (at_start && copy->context == own_context)
            copy->is_first = FALSE;
        else
            copy_address(copy, entry);
        at_start = FALSE;
    }
}

static MpText deferred_part(const MpChainContext *context, MpText chain)
{
    MpCursor end = mp_perf_cursor(context->recording, mp_text_skip(chain, MAX(chain.len, 16) - 16));

    return mp_cursor_uint(&end, 8) == MP_PERF_CONTEXT_USER_DEFERRED
               ? mp_perf_scan_deferred_chain(context->scan, mp_cursor_uint(&end, 8))
               : mp_text(NULL);
}

/* With `--call-graph lbr`, each branch is a call that has not returned. It starts with its site. */
static void copy_branches(Copy *copy, MpCursor branches)
{
    copy->count = MIN(copy->count, copy->n_kernel + 1);
    while (mp_cursor_left(&branches) > 0) {
        MpCursor branch = mp_cursor_part(&branches, MP_PERF_BRANCH_BYTES);

        copy->addresses[copy->count++] = mp_cursor_uint(&branch, 8);
    }
}

static MpPerfChain copy_recorded(const MpChainContext *context, const MpPerfSample *sample,
                                 GArray *addresses)
{
    MpText deferred = deferred_part(context, sample->chain);
    guint first = addresses->len;

    g_array_set_size(addresses,
                     first + 1 +
                         (guint)(sample->chain.len + deferred.len + sample->branches.len) / 8);

    Copy copy = { .addresses = &g_array_index(addresses, guint64, first),
                  .context = sample->mode == MP_PERF_MODE_KERNEL ? MP_PERF_CONTEXT_KERNEL
                             : sample->mode == MP_PERF_MODE_USER ? MP_PERF_CONTEXT_USER
                                                                 : 0,
                  .is_first = TRUE };
    if ((sample->attr->fields & MP_PERF_HAS_IP) != 0 && (sample->ip != 0 || sample->chain.len == 0))
        copy_address(&copy, sample->ip);
    copy_chain(&copy, mp_perf_cursor(context->recording, sample->chain));
    if (deferred.len > 0) {
        MpCursor rest = mp_perf_cursor(context->recording, deferred);

        copy.context = MP_PERF_CONTEXT_USER;
        copy.count = copy.n_kernel;
        for (copy.is_first = TRUE; mp_cursor_left(&rest) > 0;)
            copy_address(&copy, mp_cursor_uint(&rest, 8));
    }
    if ((sample->attr->branch_fields & MP_PERF_BRANCH_CALL_STACK) != 0 && sample->branches.len > 0)
        copy_branches(&copy, mp_perf_cursor(context->recording, sample->branches));
    addresses->len = first + copy.count;
    return (MpPerfChain){ first, copy.count, copy.n_kernel };
}

/* On AArch64 a function that calls nothing makes no frame, so the chain leaves out its caller. */
static void add_caller_of_leaf(const MpArchitecture *architecture, const MpThreadState *state,
                               const MpAddressSpace *space, MpUnwinder *unwinder, guint leaf,
                               GArray *addresses)
{
    guint link = architecture->link_register;

    if (link == MP_MAX_REGISTERS || (state->known >> link & 1) == 0 || leaf >= addresses->len ||
        !mp_unwinder_is_in_leaf(unwinder, space, g_array_index(addresses, guint64, leaf)))
        return;

    guint64 caller = (state->registers[link] & architecture->address_mask) - 1;
    if (leaf + 1 == addresses->len || g_array_index(addresses, guint64, leaf + 1) != caller)
        g_array_insert_val(addresses, leaf + 1, caller);
}

MpPerfChain mp_perf_chain_build(const MpChainContext *context, const MpPerfSample *sample,
                                const MpAddressSpace *space, MpUnwinder *unwinder,
                                GArray *addresses)
{
    MpPerfChain chain = copy_recorded(context, sample, addresses);
    const MpArchitecture *architecture = architecture_of(context, sample);
    guint first_user = chain.first + chain.n_kernel;
    MpThreadState state;

    if (architecture == NULL)
        return chain;

    guint64 pc = load_registers(context, sample, architecture, &state);
    if ((sample->attr->fields & MP_PERF_HAS_STACK_USER) == 0 || pc == 0) {
        add_caller_of_leaf(architecture, &state, space, unwinder, first_user, addresses);
    } else {
        g_array_set_size(addresses, first_user);
        chain.is_unwound = TRUE;
        chain.unwound = mp_unwind(unwinder, architecture, space, pc, &state, addresses);

        /* A precise event gives the address that caused it, which the registers have passed. */
        if (sample->mode == MP_PERF_MODE_USER && sample->ip != 0)
            g_array_index(addresses, guint64, first_user) = sample->ip;
    }
    chain.count = addresses->len - chain.first;
    return chain;
}
