/*
 * From arcs between addresses to arcs between functions. The runtime rounds a return address down
 * to a slot of two pointers, so a slot in which one function ends and the next starts could be of
 * either. The machine code decides that where it can be read, and else how much of the slot each
 * function covers.
 */
#include "read/gmon/mp-gmon-attribute.h"

#include "read/gmon/mp-gmon-parse.h"
#include "symbols/mp-x86.h"

enum {
    ARCS_AHEAD = 16,
    SHORTEST_CALL_BYTES = 2,
    MAX_PROLOGUE_BYTES = 64,
    MAX_ARCS_OF_SLOT = 16,
    MAX_TAIL_CALL_BYTES_SEARCHED = 1 << 24,
};

typedef struct {
    MpGmonAttribution *attribution;
    const MpProgram *program;
    guint64 slot_bytes;     /* 1 if return addresses are exact */
    guint64 prologue_bytes; /* the fewest that any function has before mcount returns */
    gint64 tail_call_budget;
    gint64 unmatched_calls;
} Linking;

static inline void prefetch_function(const Linking *linking, guint64 later, guint64 sooner)
{
    guint32 index = mp_address_order_prefetch(&linking->program->order, later, sooner);

    mp_prefetch(&linking->program->order.addresses[index]);
    mp_prefetch(&linking->program->extents[index]);
    mp_prefetch(&linking->program->extents[index + 1]);
    mp_prefetch(&linking->attribution->functions[index]);
}

/* Starts fetching what the arcs after that at @index will need: of the callee, or of @both ends. */
static inline void prefetch_arcs(const Linking *linking, guint index, gboolean both)
{
    const GArray *arcs = linking->attribution->gmon->arcs;

    if (arcs->len - index <= 2 * ARCS_AHEAD || linking->program->order.count == 0)
        return;

    MpGmonArc later = g_array_index(arcs, MpGmonArc, index + 2 * ARCS_AHEAD);
    MpGmonArc sooner = g_array_index(arcs, MpGmonArc, index + ARCS_AHEAD);
    prefetch_function(linking, later.self, sooner.self);
    if (!both)
        return;
    prefetch_function(linking, later.from, sooner.from);

    const MpCodeSection *code = mp_x86_find_code(linking->program->image, sooner.from);
    if (code != NULL) {
        guint64 offset = sooner.from - code->start;

        mp_prefetch(code->bytes + offset - MIN(offset, SHORTEST_CALL_BYTES));
        mp_prefetch(code->bytes + MIN(offset + linking->slot_bytes, code->end - code->start));
    }
}

static void measure_slots(Linking *linking)
{
    const MpGmon *gmon = linking->attribution->gmon;
    guint64 low =
        gmon->histograms->len > 0 ? g_array_index(gmon->histograms, MpGmonHistogram, 0).low : 0;

    linking->slot_bytes = linking->prologue_bytes = 2 * (guint64)gmon->target.pointer_size;
    for (guint i = 0; i < gmon->arcs->len; i++) {
        MpGmonArc arc = g_array_index(gmon->arcs, MpGmonArc, i);
        guint32 callee = mp_program_find(linking->program, arc.self);

        prefetch_arcs(linking, i, FALSE);
        if (((arc.from - low) & (linking->slot_bytes - 1)) != 0)
            linking->slot_bytes = 1;
        if (callee != MP_NONE)
            linking->prologue_bytes =
                MIN(linking->prologue_bytes, arc.self - linking->program->extents[callee].start);
    }
}

/* The extent with a direct call to @target that returns into the slot at @from, or MP_NONE. */
static guint32 find_by_code(const Linking *linking, const MpCodeSection *code, guint64 from,
                            guint64 target)
{
    guint64 end = from + linking->slot_bytes;

    for (guint64 at = from, called; (called = mp_x86_next_call(code, &at, end)) != 0; at++) {
        if (called == target)
            return mp_program_find(linking->program, at - 1);
    }
    return MP_NONE;
}

/* The first extent with an indirect call that returns into the slot, but for a call to mcount. */
static guint32 find_by_indirect_call(const Linking *linking, const MpCodeSection *code,
                                     guint64 from)
{
    const MpProgram *program = linking->program;
    guint32 returns = mp_x86_indirect_returns(code, from, (guint)linking->slot_bytes);

    for (guint64 at = from; returns != 0; at++, returns >>= 1) {
        guint32 index = (returns & 1) != 0 ? mp_program_find(program, at - 1) : MP_NONE;
        if (index == MP_NONE)
            continue;

        /* A function's first call is the one to mcount. */
        guint64 start = program->extents[index].start;
        gboolean is_later_call = at - start > MAX_PROLOGUE_BYTES;
        for (guint64 before = start + SHORTEST_CALL_BYTES; before < at && !is_later_call; before++)
            is_later_call = mp_x86_follows_call(code, before);
        if (is_later_call)
            return index;
    }
    return MP_NONE;
}

/* The extent with the most places in the slot that a call could return to. */
static guint32 find_by_overlap(const Linking *linking, guint64 from)
{
    const MpProgram *program = linking->program;
    guint64 end = from + linking->slot_bytes;
    guint32 best = mp_program_find(program, from);
    guint64 most = best != MP_NONE ? MIN(program->extents[best].end, end) - from : 0;

    for (guint32 i = mp_address_order_find(&program->order, from) + 1;
         i < program->order.count && program->extents[i].start < end; i++) {
        guint64 first = program->extents[i].start + linking->prologue_bytes + SHORTEST_CALL_BYTES;
        guint64 past = MIN(program->extents[i].end, end);

        if (first < past && past - first > most) {
            most = past - first;
            best = i;
        }
    }
    return best;
}

/*
 * After a tail call, the return address is still that of an earlier call. So the function that
 * jumped has an arc from the same slot, and the runtime writes a slot's arcs together.
 * Returns how many of their callees jump to @callee. @out_jumper gets one of them.
 */
static guint count_jumpers(Linking *linking, const MpCodeSection *code, guint index, guint32 callee,
                           guint32 *out_jumper)
{
    const GArray *arcs = linking->attribution->gmon->arcs;
    const MpExtent *extents = linking->program->extents;
    guint64 from = g_array_index(arcs, MpGmonArc, index).from;
    guint first = index;
    guint count = 0;

    while (first > 0 && index - first < MAX_ARCS_OF_SLOT &&
           g_array_index(arcs, MpGmonArc, first - 1).from == from)
        first--;
    for (guint i = first; i < MIN(arcs->len, index + MAX_ARCS_OF_SLOT) &&
                          g_array_index(arcs, MpGmonArc, i).from == from;
         i++) {
        guint32 other =
            i != index ? mp_program_find(linking->program, g_array_index(arcs, MpGmonArc, i).self)
                       : MP_NONE;
        if (other == MP_NONE || other == callee || linking->tail_call_budget <= 0)
            continue;

        linking->tail_call_budget -=
            (gint64)MIN(extents[other].end - extents[other].start, G_MAXINT32);
        if (mp_x86_jumps_to(code, extents[other].start, extents[other].end,
                            extents[callee].start)) {
            *out_jumper = other;
            count++;
        }
    }
    return count;
}

/* The caller of the arc at @index. */
static guint32 find_caller(Linking *linking, guint index, guint32 callee)
{
    const MpProgram *program = linking->program;
    guint64 from = g_array_index(linking->attribution->gmon->arcs, MpGmonArc, index).from;
    const MpCodeSection *code = mp_x86_find_code(program->image, from);
    if (code == NULL || callee == MP_NONE)
        return find_by_overlap(linking, from);

    guint32 jumper = MP_NONE;
    guint jumpers = count_jumpers(linking, code, index, callee, &jumper);
    guint32 caller = find_by_code(linking, code, from, program->extents[callee].start);
    if (caller == MP_NONE)
        caller = find_by_indirect_call(linking, code, from);
    if (caller == MP_NONE && jumpers == 1)
        return jumper;
    if (jumpers > 0)
        mp_warn(linking->attribution->reading->profile->warnings, "tail-calls",
                "some functions are reached both by a tail call and in another way from one call "
                "site, which gets all those calls; build with -fno-optimize-sibling-calls to tell "
                "them apart");
    return caller != MP_NONE ? caller : find_by_overlap(linking, from);
}

/* A function whose symbol was stripped still has its calls, under its address. */
static MpFunctionId nameless_function(MpProfile *profile, guint64 address)
{
    char name[24];

    g_snprintf(name, sizeof name, "0x%" G_GINT64_MODIFIER "x", address);
    return mp_profile_intern(profile, &(MpFunctionKey){ .symbol = mp_text(name) });
}

static gboolean link_arc(Linking *linking, guint index)
{
    MpGmonAttribution *attribution = linking->attribution;
    MpProfile *profile = attribution->reading->profile;
    MpGmonArc raw = g_array_index(attribution->gmon->arcs, MpGmonArc, index);
    guint32 callee = mp_program_find(linking->program, raw.self);
    guint32 caller = find_caller(linking, index, callee);
    MpArc arc = { .calls = raw.calls };

    if (callee != MP_NONE) {
        arc.callee = mp_gmon_function(attribution, callee);
    } else if (mp_gmon_is_in_library(attribution->gmon, linking->program->image, raw.self)) {
        /* The file does not say where libraries were loaded, and that changes with each run. */
        arc.callee =
            mp_profile_intern(profile, &(MpFunctionKey){ .symbol = mp_text("<shared libraries>") });
    } else {
        arc.callee = nameless_function(profile, raw.self);
        linking->unmatched_calls += raw.calls;
    }
    if (caller == MP_NONE)
        return mp_profile_add_entries(profile, arc.callee, arc.calls);
    arc.caller = mp_gmon_function(attribution, caller);
    return mp_profile_add_arc(profile, arc, NULL);
}

gboolean mp_gmon_attribute_calls(MpGmonAttribution *attribution, GError **error)
{
    const GArray *arcs = attribution->gmon->arcs;
    MpReading *reading = attribution->reading;
    Linking linking = { .attribution = attribution,
                        .program = attribution->program,
                        .tail_call_budget = MAX_TAIL_CALL_BYTES_SEARCHED };

    measure_slots(&linking);
    for (guint i = 0; i < arcs->len; i++) {
        prefetch_arcs(&linking, i, TRUE);
        if (!link_arc(&linking, i))
            return mp_fail_overflow(error, (MpPosition){ .path = reading->input->path });
    }
    if (linking.unmatched_calls > 0 && linking.program->image->origin != MP_SYMBOLS_DYNAMIC)
        mp_warn(reading->profile->warnings, "missing-symbols",
                "%s has no symbol for some functions that were called; they are shown by address, "
                "and their cost is in no function",
                linking.program->image->path);
    return TRUE;
}
