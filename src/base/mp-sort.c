/*
 * A radix sort from the most significant end. A run of items is distributed into buckets by the
 * range of its keys, until each bucket is short enough to sort by insertion. Items whose keys tie
 * make a new run, with their next key: a number, or eight more bytes of a text.
 */
#include "base/mp-sort.h"

#include "base/mp-memory.h"

enum {
    SHORT_RUN = 24,
    MAX_BUCKET_BITS = 10,
};

typedef struct {
    guint64 key;
    guint32 item;
} Entry;

typedef struct {
    guint32 start, end;
    guint level;  /* which key: the numbers, and then the texts */
    gsize offset; /* into a text */
} Run;

typedef struct {
    const MpOrder *order;
    guint32 wanted;
    Entry *entries;
    Entry *spare;
    GArray *pending; /* Run, with its keys fetched */
} Sorting;

/* Big-endian, so that numbers compare as the bytes do. */
static guint64 eight_bytes(const char *text, gsize offset)
{
    guint64 key = 0;

    for (gsize i = 0; text != NULL && i < sizeof key && text[offset + i] != '\0'; i++)
        key |= (guint64)(guchar)text[offset + i] << (56 - 8 * i);
    return key;
}

static void fetch_keys(const Sorting *sorting, Run run)
{
    const MpOrder *order = sorting->order;

    for (Entry *entry = sorting->entries + run.start; entry < sorting->entries + run.end; entry++) {
        entry->key =
            run.level < order->n_numbers
                ? order->number(entry->item, run.level, order->data)
                : eight_bytes(order->text(entry->item, run.level - order->n_numbers, order->data),
                              run.offset);
    }
}

/* Has @run, whose keys are all the same, sorted by the next, if there is one. */
static void break_tie(const Sorting *sorting, Run run)
{
    const MpOrder *order = sorting->order;
    gboolean text_goes_on =
        run.level >= order->n_numbers && (sorting->entries[run.start].key & 0xff) != 0;

    run.offset = text_goes_on ? run.offset + sizeof(guint64) : 0;
    run.level += text_goes_on ? 0 : 1;
    if (run.level < order->n_numbers + order->n_texts) {
        fetch_keys(sorting, run);
        g_array_append_val(sorting->pending, run);
    }
}

static void sort_by_insertion(const Sorting *sorting, Run run)
{
    Entry *entries = sorting->entries;

    for (guint32 i = run.start + 1; i < run.end; i++) {
        Entry entry = entries[i];
        guint32 place = i;

        for (; place > run.start && entry.key < entries[place - 1].key; place--)
            entries[place] = entries[place - 1];
        entries[place] = entry;
    }
    for (Run tie = run; tie.start < run.end; tie.start = tie.end) {
        tie.end = tie.start + 1;
        while (tie.end < run.end && entries[tie.end].key == entries[tie.start].key)
            tie.end++;
        if (tie.end - tie.start > 1)
            break_tie(sorting, tie);
    }
}

/* The keys of @run are from @least to @least + @span. */
static void distribute(const Sorting *sorting, Run run, guint64 least, guint64 span)
{
    guint bits = MIN(g_bit_storage(run.end - run.start) - 1, MAX_BUCKET_BITS);
    guint span_bits = 64 - (guint)__builtin_clzll(span);
    guint shift = span_bits - MIN(bits, span_bits);
    guint32 n_buckets = (guint32)(span >> shift) + 1;
    guint32 next[(1 << MAX_BUCKET_BITS) + 1];
    Entry *entries = sorting->entries;

    memset(next, 0, (n_buckets + 1) * sizeof *next);
    for (guint32 i = run.start; i < run.end; i++)
        next[((entries[i].key - least) >> shift) + 1]++;
    for (guint32 bucket = 1; bucket < n_buckets; bucket++)
        next[bucket] += next[bucket - 1];
    for (guint32 i = run.start; i < run.end; i++)
        sorting->spare[next[(entries[i].key - least) >> shift]++] = entries[i];
    memcpy(entries + run.start, sorting->spare, (run.end - run.start) * sizeof *entries);

    Run part = run;
    for (guint32 bucket = 0; bucket < n_buckets && part.start < sorting->wanted; bucket++) {
        part.end = run.start + next[bucket];
        if (part.end - part.start > SHORT_RUN)
            g_array_append_val(sorting->pending, part);
        else if (part.end - part.start > 1)
            sort_by_insertion(sorting, part);
        part.start = part.end;
    }
}

static void sort_run(const Sorting *sorting, Run run)
{
    guint64 least = G_MAXUINT64;
    guint64 most = 0;

    if (run.end - run.start <= SHORT_RUN) {
        sort_by_insertion(sorting, run);
        return;
    }
    for (guint32 i = run.start; i < run.end; i++) {
        least = MIN(least, sorting->entries[i].key);
        most = MAX(most, sorting->entries[i].key);
    }
    if (least == most)
        break_tie(sorting, run);
    else
        distribute(sorting, run, least, most - least);
}

void mp_sort_first(guint32 *items, guint32 count, guint32 wanted, const MpOrder *order)
{
    g_autofree Entry *entries = mp_array_reserve(NULL, count, sizeof(Entry));
    g_autofree Entry *spare = mp_array_reserve(NULL, count, sizeof(Entry));
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(Run));
    Sorting sorting = { order, wanted, entries, spare, pending };
    Run run = { .end = count };

    for (guint32 i = 0; i < count; i++)
        entries[i].item = items[i];
    fetch_keys(&sorting, run);
    sort_run(&sorting, run);
    while (pending->len > 0) {
        run = g_array_index(pending, Run, pending->len - 1);
        g_array_set_size(pending, pending->len - 1);
        sort_run(&sorting, run);
    }
    for (guint32 i = 0; i < count; i++)
        items[i] = entries[i].item;
}

void mp_sort(guint32 *items, guint32 count, const MpOrder *order)
{
    mp_sort_first(items, count, count, order);
}

int mp_compare_strings(gconstpointer first, gconstpointer second)
{
    return strcmp(*(const char *const *)first, *(const char *const *)second);
}
