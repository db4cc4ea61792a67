/* A flame graph with its root at the top. The pane's rows are the frames. */
#include "browse/mp-panes.h"

#include "write/compare/mp-phrases.h"

/* In a comparison, a frame is coloured if its cost changed by more than this fraction. */
#define COLOURED_CHANGE 0.05

/* A frame that is chosen, but has fewer columns than this, is zoomed in on. */
#define LEGIBLE_COLUMNS 4

typedef struct {
    MpPane pane;
    const MpFlameNode *frames;
    gboolean is_inferred;
    guint zoom; /* the frame that has the whole width */
    guint32 first_depth;
} Flame;

static guint32 item_on(const MpPane *pane, guint row)
{
    return ((const Flame *)pane)->frames[row].item;
}

static guint parent_of(const Flame *flame, guint index)
{
    guint parent = index;

    while (parent > 0 && flame->frames[parent].depth >= flame->frames[index].depth)
        parent--;
    return parent;
}

static int column_at(const Flame *flame, double position)
{
    const MpFlameNode *zoom = &flame->frames[flame->zoom];
    double fraction = zoom->width > 0 ? (position - zoom->left) / zoom->width : 0;

    return (int)lround(CLAMP(fraction, 0, 1) * mp_terminal_columns());
}

static int columns_of(const Flame *flame, guint index)
{
    const MpFlameNode *frame = &flame->frames[index];

    /* Rounding alone would give a whole column to a sliver that lies across a boundary. */
    if (2 * frame->width * mp_terminal_columns() < flame->frames[flame->zoom].width)
        return 0;
    return column_at(flame, frame->left + frame->width) - column_at(flame, frame->left);
}

static void reveal(MpPane *pane)
{
    Flame *flame = (Flame *)pane;

    if (columns_of(flame, pane->cursor) >= LEGIBLE_COLUMNS)
        return;
    flame->zoom = parent_of(flame, pane->cursor);
    if (columns_of(flame, pane->cursor) < LEGIBLE_COLUMNS)
        flame->zoom = pane->cursor;
}

static const char *name_of(const Flame *flame, guint index)
{
    guint32 item = flame->frames[index].item;

    return item != MP_NONE ? mp_browsing_name(flame->pane.browsing, item)
           : index == 0    ? "(all)"
                           : "(more)";
}

static MpTone tone_of(const Flame *flame, const MpFlameNode *frame)
{
    if (flame->pane.browsing->now->comparison == NULL)
        return frame->item != MP_NONE ? MP_TONE_WARNING : MP_TONE_PLAIN;
    if (fabs(frame->total - frame->base_total) <= COLOURED_CHANGE * frame->base_total)
        return MP_TONE_PLAIN;
    return frame->total > frame->base_total ? MP_TONE_BAD : MP_TONE_GOOD;
}

static void draw_frame(const Flame *flame, guint index, int screen_row)
{
    const MpFlameNode *frame = &flame->frames[index];
    gboolean is_chosen = index == flame->pane.cursor;
    MpPen pen = { .row = screen_row,
                  .column = column_at(flame, frame->left),
                  .right = column_at(flame, frame->left + frame->width),
                  .tone = is_chosen ? MP_TONE_STRONG : tone_of(flame, frame),
                  .reversed = !is_chosen,
                  .underlined = is_chosen };

    mp_pen_text(&pen, is_chosen ? ">" : "|");
    if (pen.column < pen.right)
        mp_pen_text(&pen, name_of(flame, index));
    pen.column = MIN(pen.column, pen.right);
    mp_pen_fill(&pen);
}

static void draw_figures(const Flame *flame, int screen_row)
{
    const MpFlameNode *frame = &flame->frames[flame->pane.cursor];
    const MpBrowsing *browsing = flame->pane.browsing;
    MpUnit unit = mp_browsing_metric(browsing)->unit;
    g_autoptr(GString) text = g_string_new(flame->is_inferred && frame->depth > 0 ? "~" : "");
    MpPen pen = mp_pen_at(screen_row);

    if (browsing->now->comparison != NULL) {
        mp_append_move(text, "", (MpCost[]){ frame->base_total, frame->total }, unit);
    } else {
        mp_append_cost(text, "", frame->total, unit);
        g_string_append_printf(text, " (%.1f%%)",
                               mp_report_percent(browsing->now->report, frame->total));
        mp_append_cost(text, flame->is_inferred ? ", self ~" : ", self ", frame->self, unit);
    }
    g_string_append_printf(text, ": %s", name_of(flame, flame->pane.cursor));
    mp_pen_text(&pen, text->str);
}

static void draw(MpPane *pane, MpArea area)
{
    Flame *flame = (Flame *)pane;
    gint64 depth = flame->frames[pane->cursor].depth;
    gint64 height = area.height - 1;
    gint64 first = CLAMP((gint64)flame->first_depth, depth - height * 2 / 3, depth - 1);

    flame->first_depth = (guint32)MAX(first, 0);
    draw_figures(flame, area.top);
    for (guint index = 0; index < pane->n_rows; index++) {
        gint64 line = (gint64)flame->frames[index].depth - flame->first_depth;

        if (line >= 0 && line < height && columns_of(flame, index) > 0)
            draw_frame(flame, index, area.top + 1 + (int)line);
    }
}

/* The next frame on the screen at the cursor's depth, in steps of 1 or -1; else the cursor. */
static guint beside(const Flame *flame, int step)
{
    guint cursor = flame->pane.cursor;

    for (guint index = cursor + (guint)step; index < flame->pane.n_rows; index += (guint)step) {
        if (flame->frames[index].depth == flame->frames[cursor].depth &&
            columns_of(flame, index) > 0)
            return index;
    }
    return cursor;
}

static gboolean descend(Flame *flame)
{
    guint next = flame->pane.cursor + 1;

    if (next == flame->pane.n_rows || flame->frames[next].depth <= flame->frames[next - 1].depth)
        return FALSE;
    mp_pane_go_to(&flame->pane, next);
    return TRUE;
}

static gboolean take_key(MpPane *pane, gunichar key)
{
    Flame *flame = (Flame *)pane;
    int steps = key == MP_KEY_UP || key == MP_KEY_DOWN             ? 1
                : key == MP_KEY_PAGE_UP || key == MP_KEY_PAGE_DOWN ? mp_terminal_rows() / 2
                                                                   : G_MAXINT;

    if (key == MP_KEY_UP || key == MP_KEY_PAGE_UP || key == MP_KEY_HOME) {
        for (; steps > 0 && pane->cursor > 0; steps--)
            pane->cursor = parent_of(flame, pane->cursor);
        if (flame->frames[pane->cursor].depth < flame->frames[flame->zoom].depth)
            flame->zoom = pane->cursor;
    } else if (key == 'p') {
        while (pane->cursor + 1 < pane->n_rows &&
               flame->frames[pane->cursor + 1].width >= flame->frames[pane->cursor].self &&
               descend(flame))
            continue;
    } else if (key == MP_KEY_DOWN || key == MP_KEY_PAGE_DOWN || key == MP_KEY_END) {
        while (steps > 0 && descend(flame))
            steps--;
    } else if (key == MP_KEY_LEFT || key == MP_KEY_RIGHT) {
        pane->cursor = beside(flame, key == MP_KEY_LEFT ? -1 : 1);
    } else if (key == 'z' || key == ' ' || key == '+') {
        flame->zoom = pane->cursor;
    } else if (key == 'Z' || key == '-') {
        flame->zoom = key == 'Z' ? 0 : parent_of(flame, flame->zoom);
    } else {
        return key == MP_KEY_CONTROL('D') || key == MP_KEY_CONTROL('U');
    }
    return TRUE;
}

MpPane *mp_pane_flame(MpBrowsing *browsing, guint32 item, GError **error G_GNUC_UNUSED)
{
    static const MpPaneClass CLASS = { draw, item_on, take_key, reveal };
    const MpFlame *graph = mp_answer_flame(browsing);
    Flame *flame = mp_pane_new(sizeof *flame, &CLASS, browsing, g_strdup("Flame graph"));
    guint widest = 0;

    flame->frames = graph->frames;
    flame->is_inferred = graph->inferred;
    flame->pane.n_rows = graph->count;
    flame->pane.keys = "arrows move  z zoom in  Z zoom out  Enter callers  Esc back";
    g_string_append(flame->pane.flags, " --format svg");
    for (guint index = 1; item != MP_NONE && index < graph->count; index++) {
        if (graph->frames[index].item == item &&
            (widest == 0 || graph->frames[index].width > graph->frames[widest].width))
            widest = index;
    }

    /* The graph opens whole, so a frame that is too thin to see gives way to its caller. */
    while (widest > 0 && columns_of(flame, widest) < LEGIBLE_COLUMNS)
        widest = parent_of(flame, widest);
    flame->pane.cursor = widest;
    return &flame->pane;
}
