/* The symbolizer's data structures, against plain arrays. */
#include "unit/support.h"

#include "symbols/symbolizer/mp-address-space.h"
#include "symbols/symbolizer/mp-symbol-table.h"

enum {
    ADDRESSES = 64,
    VERSIONS = 300,
};

/* Each new space is made from any earlier one, as forks do. All of them must stay as they were. */
TEST(address_spaces_agree_with_an_array_for_each)
{
    static MpPlace plain[VERSIONS][ADDRESSES];
    const MpAddressSpace *versions[VERSIONS] = { NULL };
    MpAddressSpaces *spaces = mp_address_spaces_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(17);

    for (int v = 1; v < VERSIONS; v++) {
        int parent = g_rand_int_range(random, MAX(v - 3, 0), v);
        guint64 start = g_rand_int(random) % ADDRESSES, size = g_rand_int(random) % 12;
        MpPlace place = { GINT_TO_POINTER(v), g_rand_int(random) };

        versions[v] = mp_address_space_map(spaces, versions[parent], start, start + size, place);
        for (guint64 a = 0; a < ADDRESSES; a++)
            plain[v][a] = a - start < size ? (MpPlace){ place.object, place.offset + a - start }
                                           : plain[parent][a];
    }
    for (int v = 0; v < VERSIONS; v++) {
        for (guint64 a = 0; a < ADDRESSES; a++) {
            assert_ptr_equal(mp_address_space_find(versions[v], a).object, plain[v][a].object);
            assert_int_equal(mp_address_space_find(versions[v], a).offset, plain[v][a].offset);
        }
    }
    mp_address_spaces_free(spaces);
}

TEST(ranges_agree_with_a_scan)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(17);

    for (guint count = 0; count < 40; count++) {
        g_autoptr(GArray) ranges = mp_ranges_new();

        for (guint i = 0; i < count; i++) {
            guint64 start = g_rand_int(random) % ADDRESSES;

            g_array_append_vals(ranges, &(MpRange){ start, start + g_rand_int(random) % 20 }, 1);
        }
        mp_sort_by_address(ranges);
        mp_ranges_link(ranges);
        for (guint64 a = 0; a < ADDRESSES; a++) {
            const MpRange *last = NULL;

            for (guint i = 0; i < count; i++) {
                const MpRange *range = &g_array_index(ranges, MpRange, i);

                last = range->start <= a && a < range->end ? range : last;
            }
            assert_ptr_equal(mp_ranges_find(ranges, a), last);
        }
    }
}

TEST(of_two_names_for_one_address_perfs_is_chosen)
{
    static const struct {
        const char *name;
        guint64 size;
        guint binding;
    } PAIRS[][2] = {
        { { "weak_with_a_long_name", 8, STB_WEAK }, { "__chosen", 8, STB_LOCAL } },
        { { "local_with_a_long_name", 8, STB_LOCAL }, { "__chosen", 8, STB_GLOBAL } },
        { { "__libc_malloc", 8, STB_GLOBAL }, { "chosen", 8, STB_GLOBAL } },
        { { "short", 8, STB_GLOBAL }, { "chosen", 8, STB_GLOBAL } },
        { { "label", 0, STB_GLOBAL }, { "__chosen", 8, STB_WEAK } },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(PAIRS); i++) {
        MpSymbolTable *table = mp_symbol_table_new();

        for (int k = 0; k < 2; k++)
            mp_symbol_table_add(table, 16, PAIRS[i][k].size, PAIRS[i][k].name, PAIRS[i][k].binding);
        mp_symbol_table_finish(table);
        assert_null(mp_symbol_table_find(table, 15));
        assert_string_equal(mp_symbol_table_find(table, 23), PAIRS[i][1].name);
        assert_null(mp_symbol_table_find(table, 24));
        mp_symbol_table_free(table);
    }
}

TEST(a_symbol_keeps_its_public_names_as_aliases)
{
    static const char *const NAMES[] = { "free", "__libc_free", "cfree@GLIBC_2.2.5", "cfree" };
    MpSymbolTable *table = mp_symbol_table_new();
    guint count;

    for (gsize i = 0; i < G_N_ELEMENTS(NAMES); i++)
        mp_symbol_table_add(table, 16, 8, NAMES[i], STB_GLOBAL);
    mp_symbol_table_add(table, 24, 8, "alone", STB_GLOBAL);
    mp_symbol_table_finish(table);

    const MpRange *aliases = mp_symbol_table_find_aliases(table, 23, &count);
    assert_string_equal(mp_symbol_table_find(table, 23), "cfree@GLIBC_2.2.5");
    assert_int_equal(count, 2);
    assert_string_equal(aliases[0].name, "free");
    assert_string_equal(aliases[1].name, "cfree");
    for (guint64 address = 15; address <= 33; address += 9) {
        mp_symbol_table_find_aliases(table, address, &count);
        assert_int_equal(count, 0);
    }
    mp_symbol_table_free(table);
}

TEST(an_inlined_constructor_has_the_name_of_its_own_code)
{
    static const char *const IN_TABLE[] = { "_ZN1AC1Ev", "_ZN1AD2Ev", "_ZN1AD0Ev",
                                            "_ZN1VC1Ev", "_ZN1VC2Ev", "_ZN3MD4C1Ei" };
    static const char *const CASES[][2] = {
        { "_ZN1AC4Ev", "_ZN1AC1Ev" },
        { "_ZN1AC2Ev", "_ZN1AC1Ev" },
        { "_ZN1AD4Ev", "_ZN1AD2Ev" },
        { "_ZN1AD1Ev", "_ZN1AD2Ev" },
        { "_ZN1AD0Ev", "_ZN1AD0Ev" },                   /* it frees the object too */
        { "_ZN1VC2Ev", "_ZN1VC2Ev" },                   /* with a virtual base, the two differ */
        { "_ZN1BC4IiEET_", "_ZN1BC2IiEET_" },           /* inlined everywhere */
        { "_ZN3MD4C4Ei", "_ZN3MD4C1Ei" },               /* MD4::MD4(int) */
        { "_ZN1A3MD4Ev", "_ZN1A3MD4Ev" },               /* A::MD4() */
        { "_ZZN1AC4EvEN1L1fEv", "_ZZN1AC4EvEN1L1fEv" }, /* A::A()::L::f() */
        { "plain", "plain" },
    };
    MpSymbolTable *table = mp_symbol_table_new();

    for (gsize i = 0; i < G_N_ELEMENTS(IN_TABLE); i++)
        mp_symbol_table_add(table, 8 * i, 8, IN_TABLE[i], STB_WEAK);
    mp_symbol_table_finish(table);
    for (gsize i = 0; i < 2 * G_N_ELEMENTS(CASES); i++)
        assert_string_equal(mp_symbol_table_name_inlined(table, CASES[i / 2][0]), CASES[i / 2][1]);
    mp_symbol_table_free(table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(address_spaces_agree_with_an_array_for_each),
        cmocka_unit_test(ranges_agree_with_a_scan),
        cmocka_unit_test(of_two_names_for_one_address_perfs_is_chosen),
        cmocka_unit_test(a_symbol_keeps_its_public_names_as_aliases),
        cmocka_unit_test(an_inlined_constructor_has_the_name_of_its_own_code),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
