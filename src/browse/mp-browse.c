/* The browser's loop: the path of views that led here, what keys do, and the lines round a pane. */
#include "browse/mp-browse.h"

#include "base/mp-error.h"
#include "browse/mp-panes.h"
#include "write/compare/mp-phrases.h"

#include <unistd.h>

enum {
    FOOTER_ROWS = 3,
    MIN_ROWS = 8,
};

/* One step of the way back. Its pane is closed when settings change, and opened again if needed. */
typedef struct {
    MpPaneOpener *open;
    guint32 subject, cursor; /* bookmarks */
    MpPane *pane;
} Place;

typedef struct {
    MpBrowsing *browsing;
    GArray *places;
    GString *search;
    gboolean is_typing;
    guint search_start; /* the row that typing began on */
    gboolean is_found;
    GError *notice; /* shown until the next key */
    gboolean needs_repaint;
} Browser;

static const struct {
    gunichar key;
    MpPaneOpener *of_report, *of_comparison;
} VIEWS[] = {
    { 'o', mp_pane_functions, mp_pane_changes }, /* the first view */
    { MP_KEY_ENTER, mp_pane_neighbours, mp_pane_changed_neighbours },
    { 't', mp_pane_tree, mp_pane_changed_tree },
    { 'i', mp_pane_inverted_tree, mp_pane_inverted_tree },
    { 'F', mp_pane_flame, mp_pane_flame },
    { 'a', mp_pane_source, mp_pane_source },
    { 'c', mp_pane_cycle, NULL },
    { 'L', mp_pane_latency, mp_pane_latency },
    { 'w', mp_pane_summary, mp_pane_summary },
    { '?', mp_pane_help, mp_pane_help },
    { 'm', mp_pane_metrics, mp_pane_metrics },
    { 'b', mp_pane_groupings, mp_pane_groupings },
    { 'T', mp_pane_threads, mp_pane_threads },
};

static const gunichar VI_KEYS[][2] = {
    { 'h', MP_KEY_LEFT },
    { 'j', MP_KEY_DOWN },
    { 'k', MP_KEY_UP },
    { 'l', MP_KEY_RIGHT },
    { 'g', MP_KEY_HOME },
    { 'G', MP_KEY_END },
    { MP_KEY_CONTROL('B'), MP_KEY_PAGE_UP },
    { MP_KEY_CONTROL('F'), MP_KEY_PAGE_DOWN },
};

static void close_place(gpointer place)
{
    g_clear_pointer(&((Place *)place)->pane, mp_pane_free);
}

static Place *last_place(const Browser *browser)
{
    return &g_array_index(browser->places, Place, browser->places->len - 1);
}

static void leave_place(Browser *browser)
{
    if (browser->places->len > 1)
        g_array_set_size(browser->places, browser->places->len - 1);
}

/* Places whose function a filter has removed are passed over. The first place always opens. */
static MpPane *current_pane(Browser *browser)
{
    for (Place *place; (place = last_place(browser))->pane == NULL;) {
        guint32 cursor = mp_browsing_find(browser->browsing, place->cursor);

        place->pane = place->open(browser->browsing,
                                  mp_browsing_find(browser->browsing, place->subject), NULL);
        if (place->pane == NULL)
            leave_place(browser);
        else if (mp_pane_item(place->pane) != cursor)
            mp_pane_go_to_item(place->pane, cursor);
    }
    return last_place(browser)->pane;
}

static void close_panes(Browser *browser)
{
    for (guint i = 0; i < browser->places->len; i++) {
        Place *place = &g_array_index(browser->places, Place, i);

        if (place->pane != NULL)
            place->cursor = mp_browsing_bookmark(browser->browsing, mp_pane_item(place->pane));
        close_place(place);
    }
}

static gboolean open_view(Browser *browser, gunichar key, guint32 item)
{
    MpBrowsing *browsing = browser->browsing;

    for (gsize i = 0; i < G_N_ELEMENTS(VIEWS); i++) {
        Place place = { browsing->now->comparison != NULL ? VIEWS[i].of_comparison
                                                          : VIEWS[i].of_report };

        if (VIEWS[i].key != key || place.open == NULL)
            continue;
        place.subject = mp_browsing_bookmark(browsing, item);
        if (browser->places->len > 0 && last_place(browser)->open == place.open &&
            (key != MP_KEY_ENTER || last_place(browser)->subject == place.subject))
            return TRUE;
        place.pane = place.open(browsing, item, &browser->notice);
        if (place.pane != NULL)
            g_array_append_val(browser->places, place);
        return TRUE;
    }
    return FALSE;
}

static void change(Browser *browser, MpChangeKind kind, const char *value)
{
    g_autofree char *copy = g_strdup(value); /* it may belong to a pane */

    close_panes(browser);
    mp_browsing_change(browser->browsing, kind, copy, &browser->notice);
}

static void filter_by(Browser *browser, MpChangeKind kind, guint32 item)
{
    const char *grouping = browser->browsing->now->filters.group_by;

    if (item == MP_NONE || (grouping != NULL && strcmp(grouping, "function") != 0)) {
        mp_fail(&browser->notice, MP_ERROR_USAGE, "this row is not a function");
        return;
    }

    g_autofree char *pattern = mp_browsing_pattern(browser->browsing, item);
    change(browser, kind, pattern);
}

static gboolean change_setting(Browser *browser, gunichar key, guint32 item)
{
    MpBrowsing *browsing = browser->browsing;

    if (key == 'f' || key == 'd' || key == 'H') {
        filter_by(browser,
                  key == 'f'   ? MP_CHANGE_FOCUS
                  : key == 'd' ? MP_CHANGE_IGNORE
                               : MP_CHANGE_HIDE,
                  item);
    } else if (key == 'u') {
        close_panes(browser);
        mp_browsing_undo(browsing, &browser->notice);
    } else if (key == 'x') {
        close_panes(browser);
        mp_browsing_set_full_names(browsing, !browsing->full_names);
    } else if (key == 's') {
        close_panes(browser);
        browsing->sort = browsing->sort == MP_SORT_NAME ? MP_SORT_SELF : browsing->sort + 1;
        if (browsing->sort == MP_SORT_CALLS && !mp_browsing_report(browsing)->has_calls)
            browsing->sort++;
        g_array_set_size(browser->places, 1);
        last_place(browser)->cursor = MP_NONE;
    } else {
        return FALSE;
    }
    return TRUE;
}

static void search_from(Browser *browser, guint start, int step)
{
    browser->is_found = mp_pane_search(current_pane(browser), browser->search->str, start, step);
}

/* What this view does not have is looked for among all the functions. */
static void finish_search(Browser *browser)
{
    browser->is_typing = FALSE;
    if (!browser->is_found && browser->places->len > 1) {
        guint depth = browser->places->len;

        open_view(browser, VIEWS[0].key, MP_NONE);
        search_from(browser, 0, 1);
        if (!browser->is_found)
            g_array_set_size(browser->places, depth);
    }
    if (!browser->is_found)
        mp_fail(&browser->notice, MP_ERROR_USAGE, "nothing has \"%s\" in its name",
                browser->search->str);
}

static void type_search(Browser *browser, gunichar key)
{
    MpPane *pane = current_pane(browser);
    GString *search = browser->search;

    if (key == MP_KEY_ENTER) {
        finish_search(browser);
    } else if (key == MP_KEY_ESCAPE || (key == MP_KEY_BACKSPACE && search->len == 0)) {
        browser->is_typing = FALSE;
        if (pane->n_rows > 0)
            mp_pane_go_to(pane, browser->search_start);
    } else if (key == MP_KEY_UP || key == MP_KEY_DOWN) {
        search_from(browser, pane->cursor + (key == MP_KEY_UP ? pane->n_rows - 1 : 1),
                    key == MP_KEY_UP ? -1 : 1);
    } else if (key == MP_KEY_BACKSPACE || (key < MP_KEY_NONE && g_unichar_isprint(key))) {
        if (key == MP_KEY_BACKSPACE)
            g_string_truncate(search,
                              (gsize)(g_utf8_prev_char(search->str + search->len) - search->str));
        else
            g_string_append_unichar(search, key);
        search_from(browser, search->len > 0 ? 0 : browser->search_start, 1);
    }
}

static void take_key(Browser *browser, gunichar key)
{
    MpPane *pane = current_pane(browser);
    MpChangeKind kind;
    const char *value;

    for (gsize i = 0; i < G_N_ELEMENTS(VI_KEYS); i++)
        key = key == VI_KEYS[i][0] ? VI_KEYS[i][1] : key;
    if ((pane->class->key != NULL && pane->class->key(pane, key)) || mp_pane_move(pane, key))
        return;
    if (key == MP_KEY_ENTER && mp_menu_choice(pane, &kind, &value)) {
        change(browser, kind, value);
        leave_place(browser);
    } else if (key == MP_KEY_ESCAPE || key == MP_KEY_BACKSPACE) {
        leave_place(browser);
    } else if (key == '/') {
        g_string_truncate(browser->search, 0);
        browser->is_typing = browser->is_found = TRUE;
        browser->search_start = pane->cursor;
    } else if (key == 'n' || key == 'N') {
        search_from(browser, pane->cursor + (key == 'N' ? pane->n_rows - 1 : 1),
                    key == 'N' ? -1 : 1);
        finish_search(browser);
    } else if (key == MP_KEY_CONTROL('L')) {
        browser->needs_repaint = TRUE;
    } else if (key == 'p') {
        open_view(browser, 't', MP_NONE);
        pane = current_pane(browser);
        pane->class->key(pane, key);
    } else if (!open_view(browser, key, mp_pane_item(pane))) {
        change_setting(browser, key, mp_pane_item(pane));
    }
}

static void draw_bar(int row, const char *text, MpTone tone, gboolean reversed)
{
    MpPen pen = mp_pen_at(row);

    pen.tone = tone;
    pen.reversed = reversed;
    mp_pen_text(&pen, text);
    mp_pen_fill(&pen);
}

static void draw_header(const Browser *browser, const MpPane *pane)
{
    const MpBrowsing *browsing = browser->browsing;
    const MpComparison *comparison = browsing->now->comparison;
    const MpMetric *metric = mp_browsing_metric(browsing);
    guint warnings = (comparison != NULL ? browsing->input->comparison->warnings
                                         : browsing->now->report->warnings)
                         ->len;
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_printf(text, "%s ", metric->name);
    if (comparison != NULL)
        mp_append_move(text, "", comparison->total, metric->unit);
    else
        mp_append_cost(text, "", (MpCost)metric->total, metric->unit);
    if (warnings > 0)
        g_string_append_printf(text, ", %u warning%s (w)", warnings, mp_plural(warnings));
    g_string_append_printf(text, " | %s | %s", pane->title, browsing->input->title);
    draw_bar(0, text->str, MP_TONE_STRONG, TRUE);
}

static void draw_footer(const Browser *browser, const MpPane *pane, int row)
{
    const MpBrowsing *browsing = browser->browsing;
    guint32 item = mp_pane_item(pane);
    g_autoptr(GString) text = g_string_new(NULL);

    if (item != MP_NONE) {
        const MpFunction *function = mp_browsing_function(browsing, item);
        const char *places[] = { function->file, function->object };

        for (gsize i = 0; i < G_N_ELEMENTS(places); i++) {
            if (places[i] != NULL)
                g_string_append_printf(text, "%s: ", mp_base_name(places[i]));
        }
        draw_bar(row, g_string_append(text, mp_browsing_full_name(browsing, item))->str,
                 MP_TONE_FAINT, FALSE);
    }
    g_string_printf(text, "mprofc%s%s", browsing->now->comparison != NULL ? " diff" : "",
                    pane->flags->str);
    mp_browsing_append_flags(browsing, text);
    draw_bar(row + 1, text->str, MP_TONE_PLAIN, TRUE);

    if (browser->is_typing)
        g_string_printf(text, "/%s_%s", browser->search->str,
                        browser->is_found ? ""
                                          : "   (not in this view; Enter searches all functions)");
    else if (browser->notice != NULL)
        g_string_assign(text, browser->notice->message);
    else
        g_string_printf(text, "%s  ? keys  q quit",
                        pane->keys != NULL ? pane->keys : "/ search  Esc back");
    draw_bar(row + 2, text->str, browser->notice != NULL ? MP_TONE_BAD : MP_TONE_PLAIN, FALSE);
}

static void draw(Browser *browser)
{
    MpPane *pane = current_pane(browser);
    int rows = mp_terminal_rows();

    mp_terminal_erase();
    if (rows < MIN_ROWS) {
        draw_bar(0, "The terminal is too small.", MP_TONE_PLAIN, FALSE);
    } else {
        draw_header(browser, pane);
        pane->class->draw(pane, (MpArea){ 1, rows - 1 - FOOTER_ROWS });
        draw_footer(browser, pane, rows - FOOTER_ROWS);
    }
    mp_terminal_show(browser->needs_repaint);
    browser->needs_repaint = FALSE;
}

/* The time until the next key goes to answers that later keys may need. */
static gunichar next_key(Browser *browser)
{
    gunichar key;

    while ((key = mp_terminal_key(FALSE)) == MP_KEY_NONE) {
        if (!mp_answers_prepare(browser->browsing))
            return mp_terminal_key(TRUE);
    }
    return key;
}

static void run(Browser *browser)
{
    open_view(browser, VIEWS[0].key, MP_NONE);
    for (;;) {
        draw(browser);

        gunichar key = next_key(browser);
        if (key == MP_KEY_END_OF_INPUT || (key == 'q' && !browser->is_typing))
            return;
        g_clear_error(&browser->notice);
        if (browser->is_typing)
            type_search(browser, key);
        else
            take_key(browser, key);
    }
}

gboolean mp_browse_check(gboolean names_output, GError **error)
{
    if (names_output)
        return mp_fail(error, MP_ERROR_USAGE,
                       "--browse writes no report, so it takes neither --output nor --format");

    int fd = mp_terminal_find(error);
    return fd >= 0 && close(fd) == 0;
}

gboolean mp_browse(const MpBrowseInput *input, GError **error)
{
    g_autoptr(MpBrowsing) browsing = mp_browsing_new(input, error);
    if (browsing == NULL || !mp_terminal_open(error))
        return FALSE;

    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Place));
    g_autoptr(GString) search = g_string_new(NULL);
    Browser browser = { browsing, places, search };

    g_array_set_clear_func(places, close_place);
    run(&browser);
    g_clear_error(&browser.notice);
    mp_terminal_close();
    return TRUE;
}
