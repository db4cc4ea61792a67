#include "read/stacks/mp-perf-quality.h"

/* What a function's name and object say of a stack that it is on. */
enum {
    UNKNOWN = 1,
    STARTS_THREAD = 2,
    ENDS_CHAIN = 4, /* as the outermost of several frames, it is no sign of a cut */
    ONLY_CALLS = 8, /* it starts a thread, and is too short to be sampled itself */
    GARBAGE = 16,   /* in no object: frame pointers often lead one step past a thread's start */
    CLASSIFIED = 32,
};

enum {
    PERF_MAX_STACK = 127,
    MIN_SAMPLES_TO_WARN = 10
};

/* Of the frames from a root to a node. */
typedef struct {
    guint32 depth, unknown_frames;
    guint8 any, outermost; /* traits; the outermost frame is the first that is not garbage */
    guint8 known_depth;    /* from that frame on, up to 2 */
} Path;

typedef struct {
    gint64 samples, frameless, cut, too_deep, reversed;
    gint64 frames, unknown_frames, unknown_leaves;
} Counts;

static gboolean has_any(const char *text, const char *const *parts)
{
    while (text != NULL && *parts != NULL && strstr(text, *parts) == NULL)
        parts++;
    return text != NULL && *parts != NULL;
}

gboolean mp_perf_is_entry_stub(const char *symbol)
{
    static const char *const STUBS[] = { "libc_start",       "__libc_init",  "_dl_start",
                                         "_dl_sysdep_start", "___clone",     "ret_from_fork",
                                         "start_thread",     "thread_start", NULL };
    static const char *const STUB_NAMES[] = {
        "_start",   "clone",        "clone3",         "__clone",
        "__clone3", "runtime.main", "runtime.goexit", "runtime.goexit.abi0",
        NULL
    };

    return has_any(symbol, STUBS) || g_strv_contains(STUB_NAMES, symbol);
}

/* Stripped libraries have no name for the frame that starts a thread. */
static guint8 classify(const MpFunction *function)
{
    static const char *const BODIES[] = { "execute_native_thread_routine",
                                          "__thread_proxy",
                                          "_State_impl",
                                          "lang_start",
                                          "__rust_begin_short_backtrace",
                                          NULL };
    static const char *const RUNTIMES[] = { "/libc.",   "/libc-",      "/libpthread",
                                            "/ld-musl", "/libstdc++.", "/libc++.",
                                            "/libgomp", "/libomp",     NULL };
    static const char *const KERNELS[] = { "[kernel", "vmlinux", NULL };
    const char *symbol = function->symbol;

    if (strcmp(symbol, MP_UNKNOWN_SYMBOL) == 0 && !has_any(function->object, KERNELS)) {
        return UNKNOWN | (function->object == NULL ? GARBAGE : 0) |
               (has_any(function->object, RUNTIMES) ? ENDS_CHAIN : 0);
    }
    if (mp_perf_is_entry_stub(symbol))
        return STARTS_THREAD | ONLY_CALLS;
    if (has_any(symbol, BODIES) || strcmp(symbol, "main") == 0)
        return STARTS_THREAD;
    return (strcmp(symbol, MP_UNKNOWN_SYMBOL) == 0 ? UNKNOWN : 0) |
           (has_any(function->object, KERNELS) ? ENDS_CHAIN : 0);
}

void mp_perf_quality_count(MpPerfQuality *quality, MpNodeId node, MpStackState state)
{
    MpColumn *column = state == MP_STACK_UNCHECKED ? &quality->unchecked : &quality->checked;

    quality->by_state[state] += mp_column_add(column, node, 1);
}

static Path extend(Path path, guint8 traits)
{
    path.depth++;
    path.unknown_frames += (traits & UNKNOWN) != 0;
    path.any |= traits;
    if (path.known_depth == 0)
        path.outermost = traits;
    if (path.known_depth < 2 && (path.outermost & GARBAGE) == 0)
        path.known_depth++;
    return path;
}

static Counts count_faults(const MpPerfQuality *quality, const MpProfile *profile)
{
    g_autofree guint8 *traits = MP_NEW_ARRAY(guint8, profile->n_functions);
    g_autofree Path *paths = MP_NEW_ARRAY(Path, profile->stacks.count);
    Counts counts = { 0 };

    for (MpFunctionId id = 0; id < profile->n_functions; id++)
        traits[id] = strcmp(profile->functions[id].symbol, MP_UNKNOWN_SYMBOL) == 0 ? UNKNOWN : 0;
    for (MpNodeId id = 0; id < profile->stacks.count; id++) {
        MpNode node = profile->stacks.nodes[id];
        gint64 unchecked = mp_column_get(&quality->unchecked, id);
        gint64 samples = unchecked + mp_column_get(&quality->checked, id);

        counts.samples += samples;
        if (mp_node_is_root(node)) {
            counts.frameless += samples;
            continue;
        }

        /* Classifying takes time, and changes nothing under a frame that starts a thread. */
        if ((paths[node.parent].outermost & STARTS_THREAD) == 0 &&
            (traits[node.item] & CLASSIFIED) == 0)
            traits[node.item] = CLASSIFIED | classify(&profile->functions[node.item]);

        Path path = paths[id] = extend(paths[node.parent], traits[node.item]);
        if (samples == 0)
            continue;
        counts.frames += samples * path.depth;
        counts.unknown_frames += samples * path.unknown_frames;
        counts.unknown_leaves += (traits[node.item] & UNKNOWN) != 0 ? samples : 0;
        if ((traits[node.item] & ONLY_CALLS) != 0 &&
            (path.outermost & (STARTS_THREAD | ENDS_CHAIN | UNKNOWN)) == 0)
            counts.reversed += unchecked;
        else if ((path.any & STARTS_THREAD) == 0 && path.depth >= PERF_MAX_STACK)
            counts.too_deep += unchecked;
        else if ((path.any & STARTS_THREAD) == 0 &&
                 (path.known_depth < 2 || (path.outermost & ENDS_CHAIN) == 0))
            counts.cut += unchecked;
    }
    return counts;
}

static void warn_of(MpProfile *profile, const char *code, const char *path, gint64 count,
                    gint64 all, const char *what, const char *advice)
{
    MpNumberText part, whole;

    mp_warn(profile->warnings, code, "%s: %s of %s %s; %s", path,
            mp_format_grouped(&part, count).data, mp_format_grouped(&whole, all).data, what,
            advice);
}

void mp_perf_quality_warn(const MpPerfQuality *quality, const char *path, const MpReading *reading)
{
    static const char OTHER_METRIC[] = "try another --metric, or --with callgrind";
    static const char FRAME_POINTERS[] =
        "use --with callgrind, or build with -fno-omit-frame-pointer";
    MpProfile *profile = reading->profile;
    Counts counts = count_faults(quality, profile);
    gint64 samples = counts.samples;
    gint64 unchained = quality->by_state[MP_STACK_NO_CHAIN];
    gint64 cut = counts.cut + quality->by_state[MP_STACK_CUT];
    gint64 uncopied = quality->by_state[MP_STACK_COPY_TOO_SMALL];

    if (counts.frameless > samples / 10)
        warn_of(profile, "no-frames", path, counts.frameless, samples, "samples have no frame",
                mp_reading_advice(reading, "record with -g, and give perf script -F +ip,+sym,+dso",
                                  OTHER_METRIC));
    if (unchained - counts.frameless > samples / 2)
        warn_of(profile, "no-call-chains", path, unchained, samples,
                "samples have no call chain, so their callers get no cost",
                mp_reading_advice(reading, "record with -g", OTHER_METRIC));
    if (counts.unknown_frames > counts.frames / 4 || counts.unknown_leaves > samples / 5)
        warn_of(profile, "unknown-frames", path, counts.unknown_frames, counts.frames,
                "frames have no symbol",
                quality->is_perf_data
                    ? "keep the program unstripped and in its place, or give --symfs, and install "
                      "the debug symbols of its libraries"
                    : "keep the program unstripped and in its place until perf script has run, and "
                      "install the debug symbols of its libraries");
    if (cut > samples / 4 && samples >= MIN_SAMPLES_TO_WARN)
        warn_of(profile, "short-stacks", path, cut, samples,
                "stacks look cut short, so inclusive costs may be too low",
                mp_reading_advice(
                    reading,
                    "build with -fno-omit-frame-pointer, or record with --call-graph dwarf",
                    FRAME_POINTERS));
    if (uncopied > samples / 100)
        warn_of(profile, "short-stacks", path, uncopied, samples,
                "stacks are larger than what perf copied, so inclusive costs are too low",
                mp_reading_advice(reading, "record with --call-graph dwarf,65528", FRAME_POINTERS));
    if (counts.too_deep > samples / 100)
        warn_of(
            profile, "short-stacks", path, counts.too_deep, samples,
            "stacks were cut short at perf's maximum depth, so inclusive costs may be too low",
            quality->is_perf_data
                ? "raise the sysctl kernel.perf_event_max_stack"
                : "raise the sysctl kernel.perf_event_max_stack, and perf script's --max-stack");
    if (counts.reversed > samples / 2 && samples >= MIN_SAMPLES_TO_WARN)
        warn_of(
            profile, "upside-down-stacks", path, counts.reversed, samples,
            "stacks seem to have their outermost frame first, so callers and callees are swapped",
            "run perf script with PERF_CONFIG=/dev/null");
}

void mp_perf_quality_clear(MpPerfQuality *quality)
{
    mp_column_clear(&quality->checked);
    mp_column_clear(&quality->unchecked);
}
