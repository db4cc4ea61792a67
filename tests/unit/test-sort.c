/* mp_sort, against GLib's stable sort with a plain comparison. */
#include "unit/support.h"

#include "base/mp-sort.h"

typedef struct {
    double cost;
    gint64 calls;
    char *texts[2];
} Item;

static guint64 number_of(guint32 id, guint index, gconstpointer items)
{
    const Item *item = (const Item *)items + id;

    return index == 0 ? mp_descending_double(item->cost) : mp_descending_integer(item->calls);
}

static const char *text_of(guint32 id, guint index, gconstpointer items)
{
    return ((const Item *)items)[id].texts[index];
}

static int compare_items(gconstpointer first, gconstpointer second, gpointer items)
{
    const Item *a = (const Item *)items + *(const guint32 *)first;
    const Item *b = (const Item *)items + *(const guint32 *)second;
    int order = g_strcmp0(a->texts[0], b->texts[0]);

    if (a->cost != b->cost)
        return a->cost > b->cost ? -1 : 1;
    if (a->calls != b->calls)
        return a->calls > b->calls ? -1 : 1;
    return order != 0 ? order : g_strcmp0(a->texts[1], b->texts[1]);
}

/* Long shared starts, every length around a multiple of eight, and bytes with the top bit set. */
static char *random_text(GRand *random, gint32 variety)
{
    GString *text = g_string_new("namespace::a_long_shared_start");

    if (g_rand_int_range(random, 0, 8) == 0) {
        g_string_free(text, TRUE);
        return NULL;
    }
    g_string_truncate(text, (gsize)g_rand_int_range(random, 1, 1 + MIN(variety * 9, 26)));
    for (gint32 left = variety; left > 1; left /= 3)
        g_string_append_c(text, "az\xe9"[g_rand_int_range(random, 0, 3)]);
    return g_string_free(text, FALSE);
}

/* The lower @variety is, the more items tie. */
static Item random_item(GRand *random, gint32 variety)
{
    static const double COSTS[] = { 0.0, -0.0, -1.5, 1e300, -1e300, 1e-310 };
    static const gint64 CALLS[] = { 0, G_MAXINT64, G_MININT64, -1, 1 };
    gint32 cost = g_rand_int_range(random, 0, variety + 1);
    gint32 calls = g_rand_int_range(random, 0, MIN(variety, 7));

    return (Item){ cost < 6 ? COSTS[cost] : cost / 7.0,
                   calls < 5 ? CALLS[calls] : calls,
                   { random_text(random, variety), random_text(random, 1) } };
}

static void check_sort(GRand *random, guint32 count, guint32 wanted, gint32 variety)
{
    g_autofree Item *items = g_new0(Item, count + 1);
    g_autofree guint32 *got = g_new0(guint32, count + 1);
    g_autofree guint32 *want = g_new0(guint32, count + 1);

    for (guint32 i = 0; i < count; i++) {
        items[i] = random_item(random, variety);
        got[i] = want[i] = count - 1 - i;
    }
    mp_sort_first(got, count, wanted, &(MpOrder){ 2, number_of, 2, text_of, items });
    g_qsort_with_data(want, (gint)count, sizeof *want, compare_items, items);
    assert_memory_equal(got, want, wanted * sizeof *got);

    /* None of the others is lost. */
    g_autofree guint8 *seen = g_new0(guint8, count + 1);
    for (guint32 i = 0; i < count; i++)
        assert_int_equal(seen[got[i]]++, 0);
    for (guint32 i = 0; i < count; i++) {
        g_free(items[i].texts[0]);
        g_free(items[i].texts[1]);
    }
}

TEST(the_order_is_that_of_a_stable_sort)
{
    static const guint32 COUNTS[] = { 0, 1, 2, 24, 25, 26, 300, 20000 };
    static const gint32 VARIETIES[] = { 1, 3, 30, 1000000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (gsize c = 0; c < G_N_ELEMENTS(COUNTS); c++) {
        for (gsize v = 0; v < G_N_ELEMENTS(VARIETIES); v++) {
            check_sort(random, COUNTS[c], COUNTS[c], VARIETIES[v]);
            check_sort(random, COUNTS[c], COUNTS[c] / 3, VARIETIES[v]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(the_order_is_that_of_a_stable_sort) };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
