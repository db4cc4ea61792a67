/* Menus that change a setting. */
#include "browse/mp-panes.h"

#include "analyze/filter/mp-labels.h"
#include "base/mp-error.h"
#include "view/mp-groups.h"

typedef struct {
    MpPane pane;
    MpChangeKind kind;
    GPtrArray *labels;
    GPtrArray *values; /* NULL takes the setting off */
} Menu;

static const char *text_on(const MpPane *pane, guint row)
{
    return ((const Menu *)pane)->labels->pdata[row];
}

static void put_row(const MpPane *pane, MpTable *table, guint row)
{
    mp_cell_text(table, text_on(pane, row));
}

static void clear_menu(MpPane *pane)
{
    g_ptr_array_unref(((Menu *)pane)->labels);
    g_ptr_array_unref(((Menu *)pane)->values);
}

static const MpPaneClass CLASS = { mp_pane_draw_table, .put_row = put_row, .clear = clear_menu,
                                   .text = text_on };

static Menu *new_menu(MpBrowsing *browsing, MpChangeKind kind, const char *noun)
{
    Menu *menu = mp_pane_new(sizeof *menu, &CLASS, browsing, g_strconcat("Choose a ", noun, NULL));

    menu->kind = kind;
    menu->labels = g_ptr_array_new_with_free_func(g_free);
    menu->values = g_ptr_array_new_with_free_func(g_free);
    menu->pane.keys = "Enter choose  Esc back";
    mp_pane_add_column(&menu->pane, noun);
    return menu;
}

/* Takes @label. The cursor starts on the value that is @current. */
static void add_choice(Menu *menu, char *label, const char *value, const char *current)
{
    if (g_strcmp0(value, current) == 0)
        menu->pane.cursor = menu->pane.n_rows;
    g_ptr_array_add(menu->labels, label);
    g_ptr_array_add(menu->values, g_strdup(value));
    menu->pane.n_rows++;
}

gboolean mp_menu_choice(const MpPane *pane, MpChangeKind *out_kind, const char **out_value)
{
    if (pane->class != &CLASS)
        return FALSE;
    *out_kind = ((const Menu *)pane)->kind;
    *out_value = ((const Menu *)pane)->values->pdata[pane->cursor];
    return TRUE;
}

MpPane *mp_pane_metrics(MpBrowsing *browsing, guint32 item G_GNUC_UNUSED,
                        GError **error G_GNUC_UNUSED)
{
    const MpProfile *profile = mp_browsing_unfiltered(browsing);
    Menu *menu = new_menu(browsing, MP_CHANGE_METRIC, "metric");

    for (guint i = 0; i < profile->metrics->len; i++) {
        const MpMetric *metric = mp_profile_metric(profile, i);
        const char *about = metric->description != NULL ? metric->description : metric->unit.name;

        add_choice(menu, g_strdup_printf("%s (%s)", metric->name, about), metric->name,
                   mp_browsing_metric(browsing)->name);
    }
    return &menu->pane;
}

MpPane *mp_pane_groupings(MpBrowsing *browsing, guint32 item G_GNUC_UNUSED,
                          GError **error G_GNUC_UNUSED)
{
    static const char *const KEYS[] = { "function", "file", "object", "category" };
    g_autoptr(GPtrArray) labels = mp_label_keys(&mp_browsing_unfiltered(browsing)->stacks);
    const char *current = browsing->now->filters.group_by;
    Menu *menu = new_menu(browsing, MP_CHANGE_GROUP_BY, "grouping");

    add_choice(menu, g_strdup("(none)"), NULL, current);
    for (guint i = 0; i < G_N_ELEMENTS(KEYS) + labels->len; i++) {
        const char *key = i < G_N_ELEMENTS(KEYS) ? KEYS[i] : labels->pdata[i - G_N_ELEMENTS(KEYS)];

        add_choice(menu, g_strdup(key), key, current);
    }
    return &menu->pane;
}

MpPane *mp_pane_threads(MpBrowsing *browsing, guint32 item G_GNUC_UNUSED, GError **error)
{
    const MpProfile *profile = mp_browsing_unfiltered(browsing);
    const MpMetric *metric = mp_profile_find_metric(profile, mp_browsing_metric(browsing)->name);
    const GPtrArray *where = browsing->now->filters.where;
    const char *current = where != NULL ? where->pdata[where->len - 1] : NULL;
    g_autoptr(GArray) threads = mp_profile_threads(profile, metric);

    if (threads->len < 2) {
        mp_fail(error, MP_ERROR_USAGE, "the profile does not have several threads");
        return NULL;
    }

    Menu *menu = new_menu(browsing, MP_CHANGE_THREAD, "thread");
    add_choice(menu, g_strdup("(all)"), NULL, current);
    for (guint i = 0; i < threads->len; i++) {
        const MpGroup *thread = &g_array_index(threads, MpGroup, i);
        g_autofree char *cost = mp_describe_cost((MpCost)thread->self, metric->unit);

        if (thread->name != NULL)
            add_choice(menu, g_strdup_printf("%s: %s", thread->name, cost), thread->condition,
                       current);
    }
    return &menu->pane;
}
