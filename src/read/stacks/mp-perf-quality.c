#include "read/stacks/mp-perf-quality.h"

#include "base/mp-memory.h"

enum {
    SEEN = 1,
    UNKNOWN = 2,
    STARTS_THREAD = 4,
    ENDS_CHAIN = 8,  /* as the outermost of several frames, it is no sign of a cut */
    ONLY_CALLS = 16, /* it starts a thread, and is too short to be sampled itself */
};

enum {
    PERF_MAX_STACK = 127,
    MIN_SAMPLES_TO_WARN = 10
};

static gboolean starts_thread(const char *symbol)
{
    static const char *const PREFIXES[] = {
        "__libc_start",   "__libc_init",  "_dl_start",       "_dl_sysdep_start",
        "__clone",        "__GI___clone", "ret_from_fork",   "start_thread",
        "__start_thread", "thread_start", "libc_start_main",
    };
    static const char *const NAMES[] = {
        "main",
        "_start",
        "clone",
        "clone3",
        "runtime.main",
        "runtime.goexit",
        "runtime.goexit.abi0",
    };

    for (gsize i = 0; i < G_N_ELEMENTS(PREFIXES); i++) {
        if (g_str_has_prefix(symbol, PREFIXES[i]))
            return TRUE;
    }
    for (gsize i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        if (strcmp(symbol, NAMES[i]) == 0)
            return TRUE;
    }
    return FALSE;
}

/* A stripped C library has no name for the frame that starts a thread. */
static guint8 classify(const MpFunction *function)
{
    const char *object = function->object != NULL ? function->object : "";
    gboolean unknown = strcmp(function->symbol, MP_UNKNOWN_SYMBOL) == 0;
    gboolean in_libc = strstr(object, "/libc.") != NULL || strstr(object, "/libc-") != NULL ||
                       strstr(object, "/libpthread") != NULL;
    gboolean in_kernel = g_str_has_prefix(object, "[kernel") || strstr(object, "vmlinux") != NULL;
    gboolean starts = starts_thread(function->symbol);
    gboolean is_main = strcmp(function->symbol, "main") == 0;

    return SEEN | (unknown ? UNKNOWN : 0) | (starts ? STARTS_THREAD : 0) |
           (starts && !is_main ? ONLY_CALLS : 0) |
           (in_kernel || (unknown && in_libc) ? ENDS_CHAIN : 0);
}

void mp_perf_quality_count(MpPerfQuality *quality, const MpSampleBuilder *sample, gboolean is_chain)
{
    const MpProfile *profile = sample->profile;
    guint8 all = 0, outermost = 0;

    if (profile->n_functions > quality->n_traits) {
        gsize count = (gsize)profile->n_functions * 2;

        quality->traits = mp_array_grow(quality->traits, quality->n_traits, count, 1);
        quality->n_traits = count;
    }
    for (gsize i = 0; i < sample->count; i++) {
        MpFunctionId function = sample->frames[i].function;

        if (quality->traits[function] == 0)
            quality->traits[function] = classify(&profile->functions[function]);
        outermost = quality->traits[function];
        all |= outermost;
        quality->unknown_frames += (outermost & UNKNOWN) != 0;
    }
    quality->samples++;
    if (sample->count == 0) {
        quality->frameless++;
        return;
    }

    guint8 innermost = quality->traits[sample->frames[0].function];
    quality->frames += (gint64)sample->count;
    quality->unknown_leaves += (innermost & UNKNOWN) != 0;
    if (!is_chain)
        quality->unchained++;
    else if ((innermost & ONLY_CALLS) != 0 &&
             (outermost & (STARTS_THREAD | ENDS_CHAIN | UNKNOWN)) == 0)
        quality->reversed++;
    else if ((all & STARTS_THREAD) == 0 && sample->count >= PERF_MAX_STACK)
        quality->too_deep++;
    else if ((all & STARTS_THREAD) == 0 && (sample->count == 1 || (outermost & ENDS_CHAIN) == 0))
        quality->cut++;
}

static void warn_of(GPtrArray *warnings, const char *code, const char *path, gint64 count,
                    gint64 all, const char *what)
{
    MpNumberText part, whole;

    mp_warn(warnings, code, "%s: %s of %s %s", path, mp_format_grouped(&part, count).data,
            mp_format_grouped(&whole, all).data, what);
}

void mp_perf_quality_warn(const MpPerfQuality *quality, const char *path, GPtrArray *warnings)
{
    gint64 samples = quality->samples;

    if (quality->frameless > samples / 10)
        warn_of(warnings, "no-frames", path, quality->frameless, samples,
                "samples have no frame; record with -g, and keep the fields ip, sym and dso");
    if (quality->unchained > samples / 2)
        warn_of(warnings, "no-call-chains", path, quality->unchained, samples,
                "samples have no call chain, so their callers get no cost; record with -g");
    if (quality->unknown_frames > quality->frames / 4 || quality->unknown_leaves > samples / 5)
        warn_of(warnings, "unknown-frames", path, quality->unknown_frames, quality->frames,
                "frames have no symbol; keep the program unstripped and in its place until perf "
                "script has run, and install the debug symbols of its libraries");
    if (quality->cut > samples / 4 && samples >= MIN_SAMPLES_TO_WARN)
        warn_of(warnings, "short-stacks", path, quality->cut, samples,
                "stacks look cut short, so inclusive costs may be too low; build with "
                "-fno-omit-frame-pointer, or record with --call-graph dwarf");
    if (quality->too_deep > samples / 100)
        warn_of(warnings, "short-stacks", path, quality->too_deep, samples,
                "stacks were cut short at perf's maximum depth, so inclusive costs may be too low; "
                "raise the sysctl kernel.perf_event_max_stack, and if you ran perf script, its "
                "--max-stack");
    if (quality->reversed > samples / 2 && samples >= MIN_SAMPLES_TO_WARN)
        warn_of(warnings, "upside-down-stacks", path, quality->reversed, samples,
                "stacks seem to have their outermost frame first, so callers and callees are "
                "swapped; run perf script with PERF_CONFIG=/dev/null");
}

void mp_perf_quality_clear(MpPerfQuality *quality)
{
    g_free(quality->traits);
}
