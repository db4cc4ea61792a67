/* Nothing in a gmon.out names the program that wrote it, so its addresses have to show that. */
#include "read/gmon/mp-gmon-parse.h"

#include "symbols/mp-address-order.h"
#include "symbols/mp-x86.h"

#define ADDRESS "0x%" G_GINT64_MODIFIER "x"

enum {
    GLIBC_BIN_BYTES = 4,
    SHORT_PROLOGUE_BYTES = 16, /* gmon.sum and some runtimes give the function's own address */
    MAX_UNSIZED_SYMBOLS = 16,
    MAX_ARCS_CHECKED = 1024,
};

gboolean mp_gmon_is_glibc_histogram(const MpGmonHistogram *histogram, MpGmonTarget target)
{
    guint64 span = histogram->high - histogram->low;
    guint64 pointers = (span / 2 + target.pointer_size - 1) / target.pointer_size;

    return span % GLIBC_BIN_BYTES == 0 &&
           2 * (guint64)histogram->n_bins == pointers * target.pointer_size;
}

/* Returns: (transfer full) (nullable): what is wrong. */
static char *check_histograms(const MpGmon *gmon, const MpImage *image)
{
    if (gmon->histograms->len == 0)
        return NULL;

    const MpGmonHistogram *first = &g_array_index(gmon->histograms, MpGmonHistogram, 0);
    guint64 code_start = g_array_index(image->code, MpCodeSection, 0).start;
    guint64 code_end = g_array_index(image->code, MpCodeSection, image->code->len - 1).end;
    guint64 low = first->low;
    guint64 high = first->high;
    for (guint i = 1; i < gmon->histograms->len; i++) {
        low = MIN(low, first[i].low);
        high = MAX(high, first[i].high);
    }
    if (high <= code_start || low >= code_end)
        return g_strdup_printf("expected samples of its code, from " ADDRESS
                               ", found them from " ADDRESS " to " ADDRESS,
                               code_start, low, high);

    /* A program that calls monstartup itself may choose any range. */
    gboolean is_whole = low < code_start && low == first->low && high == first->high &&
                        gmon->layout == MP_GMON_TAGGED &&
                        mp_gmon_is_glibc_histogram(first, gmon->target);
    if (is_whole && image->etext != 0 && high - image->etext >= GLIBC_BIN_BYTES)
        return g_strdup_printf("expected samples up to the end of its code, " ADDRESS
                               ", found them up to " ADDRESS,
                               image->etext, high);
    return NULL;
}

/* The nearest symbol at or below @address that has a size, if it is near in the table too. */
static const MpSymbol *sized_symbol_below(const MpImage *image, guint64 address)
{
    const MpSymbol *symbols = (const MpSymbol *)(const void *)image->symbols->data;
    guint count = mp_count_below(image->symbols, address + 1);

    for (guint i = count; i > 0 && count - i < MAX_UNSIZED_SYMBOLS; i--) {
        if (symbols[i - 1].size > 0)
            return &symbols[i - 1];
    }
    return NULL;
}

/* An arc ends where the callee's prologue returns from mcount. */
static gboolean could_be_entry(const MpImage *image, guint64 address)
{
    if (mp_image_find_code(image, address) == NULL)
        return FALSE;

    const MpSymbol *symbol = sized_symbol_below(image, address);
    const MpCodeSection *x86 = mp_x86_find_code(image, address);
    if (symbol == NULL || address - symbol->address >= symbol->size ||
        address - symbol->address <= SHORT_PROLOGUE_BYTES)
        return TRUE;
    return x86 != NULL ? mp_x86_follows_call(x86, address)
                       : address - symbol->address <= MP_GMON_MAX_PROLOGUE_BYTES;
}

/* The runtime records a call by where it comes from, so the callee may be anywhere. */
gboolean mp_gmon_is_in_library(const MpGmon *gmon, const MpImage *image, guint64 address)
{
    if (!image->is_dynamic || gmon->histograms->len == 0)
        return FALSE;

    const MpGmonHistogram *first = &g_array_index(gmon->histograms, MpGmonHistogram, 0);
    return (address < first->low || address >= first->high) &&
           mp_image_find_code(image, address) == NULL;
}

/* Another build moves most functions, so an even sample of the arcs tells as much as all. */
static char *check_arcs(const MpGmon *gmon, const MpImage *image)
{
    guint checked = 0;
    guint unmatched = 0;
    guint64 example = 0;

    for (guint i = 0; i < gmon->arcs->len; i += gmon->arcs->len / MAX_ARCS_CHECKED + 1) {
        guint64 self = g_array_index(gmon->arcs, MpGmonArc, i).self;

        if (mp_gmon_is_in_library(gmon, image, self))
            continue;
        checked++;
        if (!could_be_entry(image, self) && unmatched++ == 0)
            example = self;
    }
    if (unmatched < MIN(2, checked) || 4 * unmatched <= checked)
        return NULL;
    return g_strdup_printf("expected calls to the start of functions, found %u of %u elsewhere, "
                           "as at " ADDRESS,
                           unmatched, checked, example);
}

gboolean mp_gmon_verify(const MpGmon *gmon, const char *path, const MpImage *image, GError **error)
{
    g_autofree char *reason = check_histograms(gmon, image);

    if (reason == NULL)
        reason = check_arcs(gmon, image);
    return reason == NULL ||
           mp_fail(error, MP_ERROR_INCOMPATIBLE, "%s: seems to be from another build than %s: %s",
                   path, image->path, reason);
}

/* A runtime may round the ends of its histogram outwards to a whole bin. */
static gboolean is_near(guint64 lower, guint64 upper)
{
    return upper - lower < GLIBC_BIN_BYTES;
}

static gboolean is_end_of_code(const MpImage *image, guint64 high)
{
    for (guint i = 0; i < image->code->len; i++) {
        if (is_near(g_array_index(image->code, MpCodeSection, i).end, high))
            return TRUE;
    }
    return image->etext != 0 && is_near(image->etext, high);
}

/* Addresses wrap around at the pointer size. */
static void shift(MpGmon *gmon, guint64 distance)
{
    guint64 mask = gmon->target.pointer_size == 8 ? G_MAXUINT64 : G_MAXUINT32;
    MpGmonHistogram *histogram = &g_array_index(gmon->histograms, MpGmonHistogram, 0);

    histogram->low += distance;
    histogram->high += distance;
    for (guint i = 0; i < gmon->arcs->len; i++) {
        MpGmonArc *arc = &g_array_index(gmon->arcs, MpGmonArc, i);

        arc->from = (arc->from + distance) & mask;
        arc->self = (arc->self + distance) & mask;
    }
}

/* Both ends of the histogram and the calls must fit, which is as strong a test as the usual one. */
gboolean mp_gmon_relocate(MpGmon *gmon, const MpImage *image)
{
    for (guint i = 0; gmon->histograms->len == 1 && i <= image->code->len; i++) {
        const MpGmonHistogram *histogram = &g_array_index(gmon->histograms, MpGmonHistogram, 0);
        guint64 start =
            i == 0 ? image->start : g_array_index(image->code, MpCodeSection, i - 1).start;
        guint64 low = start - start % GLIBC_BIN_BYTES;
        guint64 high = low + (histogram->high - histogram->low);
        guint64 distance = low - histogram->low;

        if (high < low || !is_end_of_code(image, high))
            continue;
        shift(gmon, distance);

        g_autofree char *reason = check_arcs(gmon, image);
        if (reason == NULL && distance != 0)
            return TRUE;
        shift(gmon, -distance);
    }
    return FALSE;
}
