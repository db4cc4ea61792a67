/* Call trees that fold and unfold. */
#include "browse/mp-panes.h"

#include "view/mp-tree-view.h"
#include "write/listings/mp-listings.h"

typedef struct {
    MpPane pane;
    GArray *rows;         /* MpTreeRow; each is followed by its children */
    const MpFlame *flame; /* in a comparison, where row r is frame r + 1 */
    gboolean inverted;
    guint8 *is_open;
    guint32 least_depth; /* on the screen; indenting starts there */
} Tree;

static const MpTreeRow *row_at(const Tree *tree, guint row)
{
    return &g_array_index(tree->rows, MpTreeRow, row);
}

static gboolean has_children(const Tree *tree, guint row)
{
    return row + 1 < tree->rows->len && row_at(tree, row + 1)->parent == row;
}

static guint32 item_on(const MpPane *pane, guint row)
{
    const Tree *tree = (const Tree *)pane;
    guint32 function = row_at(tree, row)->function;

    return tree->flame != NULL ? function : mp_browsing_item_of(pane->browsing, function);
}

static void list_shown(Tree *tree)
{
    guint32 deepest = 0; /* that can be seen at this point */

    g_array_set_size(tree->pane.shown, 0);
    for (guint row = 0; row < tree->rows->len; row++) {
        if (row_at(tree, row)->depth <= deepest) {
            g_array_append_val(tree->pane.shown, row);
            deepest = row_at(tree, row)->depth + (tree->is_open[row] ? 1 : 0);
        }
    }
}

static void reveal(MpPane *pane)
{
    Tree *tree = (Tree *)pane;

    for (guint32 row = row_at(tree, pane->cursor)->parent; row != MP_NONE;
         row = row_at(tree, row)->parent)
        tree->is_open[row] = TRUE;
    list_shown(tree);
}

static void put_row(const MpPane *pane, MpTable *table, guint index)
{
    const Tree *tree = (const Tree *)pane;
    const MpTreeRow *row = row_at(tree, index);
    const MpReport *report = pane->browsing->now->report;
    GString *name = g_string_append(mp_table_scratch(table), !has_children(tree, index) ? "  "
                                                             : tree->is_open[index]     ? "- "
                                                                                        : "+ ");

    if (tree->flame != NULL) {
        const MpFlameNode *frame = &tree->flame->frames[index + 1];

        mp_cells_of_change(table, frame->base_total, frame->total, 0, tree->flame->inferred);
        g_string_append(name, row->function != MP_NONE
                                  ? mp_browsing_name(pane->browsing, row->function)
                                  : "(more)");
    } else {
        mp_cell_share(table, report, (MpCost)row->cost);
        mp_cell_estimate(table, (MpCost)row->cost, row->is_estimate);
        mp_cell_estimate(table, mp_known(row->self), row->self_is_estimate);
        mp_cell_count(table, row->calls);
        if (row->function != MP_NONE)
            mp_append_function(name, report, row->function);
        else
            g_string_append_printf(name, "(%u more)", row->left_out);
    }
    mp_table_tone(table, row->function != MP_NONE ? MP_TONE_PLAIN : MP_TONE_FAINT);
    mp_table_indent(table, MIN(row->depth - tree->least_depth, G_MAXUINT8));
    mp_cell_text(table, name->str);
}

static void draw(MpPane *pane, MpArea area)
{
    Tree *tree = (Tree *)pane;

    tree->least_depth = G_MAXUINT32;
    for (guint i = 0, count = mp_pane_scroll(pane, area.height - 1); i < count; i++)
        tree->least_depth =
            MIN(tree->least_depth, row_at(tree, mp_pane_row_on_screen(pane, i))->depth);
    mp_pane_draw_table(pane, area);
}

static void take_rows(Tree *tree, GArray *rows)
{
    tree->rows = rows;
    tree->pane.n_rows = rows->len;
    tree->is_open = g_new0(guint8, rows->len);
    list_shown(tree);
}

/* The larger tree has the old rows in the same order, with new ones between them. */
static void grow(Tree *tree)
{
    MpPane *pane = &tree->pane;
    g_autoptr(GArray) old = tree->rows;
    g_autofree guint8 *was_open = tree->is_open;
    g_autofree guint32 *moved = g_new0(guint32, old->len);
    const MpTreeRow *cursor = row_at(tree, pane->cursor);
    guint next = 0;

    mp_answer_grow_tree(pane->browsing, tree->inverted);
    take_rows(tree, g_array_ref((GArray *)mp_answer_tree(pane->browsing, tree->inverted)));
    for (guint index = 0; index < old->len; index++) {
        const MpTreeRow *row = &g_array_index(old, MpTreeRow, index);
        guint32 parent = row->parent != MP_NONE ? moved[row->parent] : MP_NONE;

        while (next + 1 < tree->rows->len && row_at(tree, next)->parent != parent)
            next++;
        moved[index] = next++;
        tree->is_open[moved[index]] = was_open[index];
        if (row == cursor)
            pane->cursor = moved[index];
    }
}

/* The hottest path ends where a function's own code costs more than any callee. */
static gboolean leads_on(const Tree *tree, guint row)
{
    return has_children(tree, row) && row_at(tree, row + 1)->function != MP_NONE &&
           row_at(tree, row + 1)->cost >= row_at(tree, row)->self;
}

static gboolean take_key(MpPane *pane, gunichar key)
{
    Tree *tree = (Tree *)pane;
    if (pane->n_rows == 0)
        return FALSE;

    const MpTreeRow *row = row_at(tree, pane->cursor);
    guint8 *is_open = &tree->is_open[pane->cursor];
    gboolean opens = key == MP_KEY_RIGHT || key == ' ' || key == '+';

    if (row->function == MP_NONE && tree->flame == NULL && (opens || key == MP_KEY_ENTER)) {
        grow(tree);
    } else if (key == 'p') {
        while (leads_on(tree, pane->cursor))
            pane->cursor++;
    } else if (opens && !*is_open) {
        *is_open = (guint8)has_children(tree, pane->cursor);
    } else if (key == MP_KEY_RIGHT) {
        pane->cursor++;
    } else if (key == MP_KEY_LEFT && !*is_open && row->parent != MP_NONE) {
        pane->cursor = row->parent;
    } else if (key == MP_KEY_LEFT || key == ' ' || key == '-') {
        *is_open = FALSE;
    } else {
        return FALSE;
    }
    reveal(pane);
    return TRUE;
}

static void clear_tree(MpPane *pane)
{
    g_array_unref(((Tree *)pane)->rows);
    g_free(((Tree *)pane)->is_open);
}

static Tree *new_tree(MpBrowsing *browsing, char *title, GArray *rows)
{
    static const MpPaneClass CLASS = { draw, item_on, take_key, reveal, put_row, clear_tree };
    Tree *tree = mp_pane_new(sizeof *tree, &CLASS, browsing, title);

    tree->pane.shown = g_array_new(FALSE, FALSE, sizeof(guint));
    tree->pane.keys = "Right unfold  Left fold  p hottest path  Enter callers  Esc back";
    take_rows(tree, rows);
    return tree;
}

/* Goes to the costliest row of @item; in an inverted tree, that of its self cost if it has one. */
static MpPane *start_at(Tree *tree, guint32 item)
{
    guint best = MP_NONE;

    for (guint row = 0; item != MP_NONE && row < tree->rows->len; row++) {
        if (item_on(&tree->pane, row) != item)
            continue;
        if (tree->inverted && row_at(tree, row)->depth == 0) {
            best = row;
            break;
        }
        if (best == MP_NONE || row_at(tree, row)->cost > row_at(tree, best)->cost)
            best = row;
    }
    if (best != MP_NONE)
        mp_pane_go_to(&tree->pane, best);
    return &tree->pane;
}

static MpPane *open_tree(MpBrowsing *browsing, guint32 item, gboolean inverted)
{
    GArray *rows = g_array_ref((GArray *)mp_answer_tree(browsing, inverted));
    Tree *tree =
        new_tree(browsing,
                 g_strconcat(inverted ? "Inverted call tree" : "Call tree",
                             browsing->now->comparison != NULL ? " of all new runs" : "", NULL),
                 rows);

    tree->inverted = inverted;
    if (browsing->now->comparison == NULL)
        g_string_append(tree->pane.flags, inverted ? " --inverted" : " --tree");
    mp_pane_add_column(&tree->pane, "%");
    mp_pane_add_column(&tree->pane, inverted ? "cost" : "inclusive");
    mp_pane_add_column(&tree->pane, inverted ? NULL : "self");
    mp_pane_add_column(&tree->pane,
                       rows->len > 0 && row_at(tree, 0)->calls != MP_UNKNOWN ? "calls" : NULL);
    mp_pane_add_column(&tree->pane, inverted ? "function, then who called it" : "function");
    return start_at(tree, item);
}

MpPane *mp_pane_tree(MpBrowsing *browsing, guint32 item, GError **error G_GNUC_UNUSED)
{
    return open_tree(browsing, item, FALSE);
}

MpPane *mp_pane_inverted_tree(MpBrowsing *browsing, guint32 item, GError **error G_GNUC_UNUSED)
{
    return open_tree(browsing, item, TRUE);
}

MpPane *mp_pane_changed_tree(MpBrowsing *browsing, guint32 item, GError **error G_GNUC_UNUSED)
{
    const MpFlame *flame = mp_answer_flame(browsing);
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(MpTreeRow));
    g_autofree guint32 *last_at_depth = g_new(guint32, flame->depth + 1);

    last_at_depth[0] = MP_NONE;
    for (const MpFlameNode *frame = flame->frames + 1; frame < flame->frames + flame->count;
         frame++) {
        MpTreeRow row = { .function = frame->item,
                          .parent = last_at_depth[frame->depth - 1],
                          .depth = frame->depth - 1,
                          .cost = (gint64)frame->width,
                          .self = (gint64)frame->self };

        last_at_depth[frame->depth] = rows->len;
        g_array_append_val(rows, row);
    }

    Tree *tree = new_tree(browsing, g_strdup("Call tree"), rows);
    tree->flame = flame;
    mp_pane_add_column(&tree->pane, "base incl");
    mp_pane_add_column(&tree->pane, "new incl");
    mp_pane_add_column(&tree->pane, "change");
    mp_pane_add_column(&tree->pane, "%");
    mp_pane_add_column(&tree->pane, "function");
    return start_at(tree, item);
}
