#include "browse/mp-answers.h"

#include "view/mp-tree-view.h"

enum {
    TREE_ROWS = 5000,
    TREE_GROWTH = 4,
    FLAME_FRAMES = 20000,
    NAMES_IN_A_STEP = 2000,
};

static GArray *list_items(MpBrowsing *browsing, MpSortKey sort)
{
    MpAnswers *now = browsing->now;

    if (now->comparison != NULL) {
        g_auto(MpRowSelection) selection =
            mp_comparison_select(&(MpComparisonReport){ now->comparison, .sort = sort }, 0);

        return g_array_ref(selection.rows);
    }

    const MpQuery query = { .sort = sort, .full_names = browsing->full_names };
    g_autoptr(MpSelection) selection = mp_report_select(now->report, &query, MP_SORT_SELF, NULL);
    if (now->bounds == NULL)
        now->bounds = mp_report_bounds(now->report, selection);
    return g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(guint32)), selection->functions,
                               selection->count);
}

static GArray **list_in_order(MpBrowsing *browsing, MpSortKey sort)
{
    return &browsing->now->lists[sort][sort == MP_SORT_NAME && browsing->full_names];
}

/* Returns: whether there was anything to do. */
static gboolean prepare_list(MpBrowsing *browsing, MpSortKey sort)
{
    GArray **list = list_in_order(browsing, sort);

    if (*list != NULL)
        return FALSE;
    *list = list_items(browsing, sort);
    return TRUE;
}

const GArray *mp_answer_list(MpBrowsing *browsing)
{
    prepare_list(browsing, browsing->sort);
    return *list_in_order(browsing, browsing->sort);
}

const MpBounds *mp_answer_bounds(MpBrowsing *browsing)
{
    mp_answer_list(browsing);
    return browsing->now->bounds;
}

const MpRowSelection *mp_answer_rows(MpBrowsing *browsing)
{
    MpAnswers *now = browsing->now;

    if (now->rows.rows == NULL)
        now->rows = mp_comparison_select(&(MpComparisonReport){ now->comparison }, 0);
    return &now->rows;
}

const GArray *mp_answer_causes(MpBrowsing *browsing)
{
    MpAnswers *now = browsing->now;

    if (now->causes == NULL)
        now->causes = mp_comparison_report_causes(now->comparison, NULL);
    return now->causes;
}

static void make_tree(MpBrowsing *browsing, gboolean inverted, gint64 rows)
{
    GArray **tree = &browsing->now->trees[inverted];

    g_clear_pointer(tree, g_array_unref);
    *tree = mp_tree_view_new(mp_browsing_report(browsing),
                             &(MpQuery){ .top = rows, .inverted = inverted });
}

const GArray *mp_answer_tree(MpBrowsing *browsing, gboolean inverted)
{
    if (browsing->now->trees[inverted] == NULL)
        make_tree(browsing, inverted, TREE_ROWS);
    return browsing->now->trees[inverted];
}

void mp_answer_grow_tree(MpBrowsing *browsing, gboolean inverted)
{
    make_tree(browsing, inverted, (gint64)mp_answer_tree(browsing, inverted)->len * TREE_GROWTH);
}

const MpFlame *mp_answer_flame(MpBrowsing *browsing)
{
    const MpFlameOptions options = { .max_frames = FLAME_FRAMES, .max_depth = FLAME_FRAMES };
    MpAnswers *now = browsing->now;

    if (now->flame == NULL) {
        g_autoptr(GPtrArray) warnings = mp_warnings_new();

        now->flame = now->comparison != NULL
                         ? mp_flame_of_comparison(now->comparison, &options, warnings)
                         : mp_flame_of_report(now->report, &options);
    }
    return now->flame;
}

static gboolean prepare_names(MpBrowsing *browsing)
{
    MpAnswers *now = browsing->now;
    const GArray *items = mp_answer_list(browsing);
    guint32 start = now->n_named;

    for (; now->n_named < MIN(items->len, start + NAMES_IN_A_STEP); now->n_named++) {
        mp_browsing_name(browsing, g_array_index(items, guint32, now->n_named));
        mp_browsing_full_name(browsing, g_array_index(items, guint32, now->n_named));
    }
    return now->n_named > start;
}

static gboolean prepare_order_of_other_names(MpBrowsing *browsing)
{
    mp_browsing_set_full_names(browsing, !browsing->full_names);
    gboolean has_worked = prepare_list(browsing, MP_SORT_NAME);
    mp_browsing_set_full_names(browsing, !browsing->full_names);
    return has_worked;
}

gboolean mp_answers_prepare(MpBrowsing *browsing)
{
    MpAnswers *now = browsing->now;

    if (prepare_names(browsing))
        return TRUE;
    for (MpSortKey sort = MP_SORT_SELF; sort <= MP_SORT_NAME; sort++) {
        if (prepare_list(browsing, sort))
            return TRUE;
    }
    for (gboolean inverted = now->comparison != NULL; inverted <= TRUE; inverted++) {
        if (now->trees[inverted] == NULL)
            return mp_answer_tree(browsing, inverted) != NULL;
    }
    if (now->comparison != NULL && now->causes == NULL)
        return mp_answer_causes(browsing) != NULL;
    if (now->flame == NULL)
        return mp_answer_flame(browsing) != NULL;
    return prepare_order_of_other_names(browsing);
}
