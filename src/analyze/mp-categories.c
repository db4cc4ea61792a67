#include "analyze/mp-categories.h"

static int compare_categories(gconstpointer first, gconstpointer second)
{
    const MpCategory *a = first;
    const MpCategory *b = second;

    if (ABS(a->self) != ABS(b->self))
        return ABS(a->self) > ABS(b->self) ? -1 : 1;
    return g_strcmp0(a->name, b->name);
}

GArray *mp_analysis_categories(const MpAnalysis *analysis)
{
    GArray *categories = g_array_new(FALSE, FALSE, sizeof(MpCategory));
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL); /* to an index plus 1 */

    for (MpFunctionId id = 0; id < analysis->n_functions; id++) {
        MpCategory added = { .name = analysis->profile->functions[id].category };

        if (!analysis->active[id])
            continue;

        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, added.name));
        if (place == 0) {
            place = g_array_append_val(categories, added)->len;
            g_hash_table_insert(places, (gpointer)added.name, GUINT_TO_POINTER(place));
        }
        g_array_index(categories, MpCategory, place - 1).self += analysis->self[id];
        g_array_index(categories, MpCategory, place - 1).functions++;
    }
    if (categories->len == 1 && g_array_index(categories, MpCategory, 0).name == NULL)
        g_array_set_size(categories, 0);
    g_array_sort(categories, compare_categories);
    return categories;
}
