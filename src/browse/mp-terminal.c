#include "browse/mp-terminal.h"

#include "base/mp-error.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

enum {
    ESCAPE_DELAY_MS = 25,
    MAX_RESET_BYTES = 256,
};

static struct {
    FILE *file;
    SCREEN *screen;
    gboolean has_colour;

    /* For mp_terminal_restore. */
    volatile sig_atomic_t is_open;
    int fd;
    struct termios modes;
    char reset[MAX_RESET_BYTES];
} terminal;

int mp_terminal_find(GError **error)
{
    gboolean is_usable =
        isatty(STDOUT_FILENO) && (fcntl(STDOUT_FILENO, F_GETFL) & O_ACCMODE) == O_RDWR;
    int fd = is_usable ? dup(STDOUT_FILENO) : open("/dev/tty", O_RDWR | O_CLOEXEC);

    if (fd < 0)
        mp_fail(error, MP_ERROR_USAGE, "--browse needs a terminal, and there is none");
    return fd;
}

void mp_terminal_restore(void)
{
    if (terminal.is_open) {
        terminal.is_open = FALSE;
        (void)!write(terminal.fd, terminal.reset, strlen(terminal.reset));
        tcsetattr(terminal.fd, TCSANOW, &terminal.modes);
    }
}

static void restore_and_end(int number)
{
    mp_terminal_restore();
    (void)raise(number);
}

/* endwin is not signal-safe, so its codes are looked up now. ncurses itself handles Ctrl-Z. */
static void prepare_for_signals(void)
{
    static const char *const CAPABILITIES[] = { "sgr0", "cnorm", "rmkx", "rmcup" };
    static const int SIGNALS[] = { SIGHUP, SIGINT, SIGTERM, SIGQUIT, SIGABRT, SIGSEGV, SIGBUS };
    const struct sigaction action = { .sa_handler = restore_and_end,
                                      .sa_flags = (int)SA_RESETHAND };

    for (gsize i = 0; i < G_N_ELEMENTS(CAPABILITIES); i++) {
        const char *code = tigetstr(CAPABILITIES[i]);

        if (code != NULL && strstr(code, "$<") == NULL)
            g_strlcat(terminal.reset, code, sizeof terminal.reset);
    }
    terminal.is_open = TRUE;
    for (gsize i = 0; i < G_N_ELEMENTS(SIGNALS); i++) {
        struct sigaction inherited;

        if (sigaction(SIGNALS[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(SIGNALS[i], &action, NULL);
    }
}

static void prepare_colours(void)
{
    const char *no_colour = g_getenv("NO_COLOR");

    terminal.has_colour = (no_colour == NULL || *no_colour == '\0') && has_colors() &&
                          start_color() == OK && use_default_colors() == OK;
    if (terminal.has_colour) {
        init_pair(MP_TONE_BAD, COLOR_RED, -1);
        init_pair(MP_TONE_WARNING, COLOR_YELLOW, -1);
        init_pair(MP_TONE_GOOD, COLOR_GREEN, -1);
    }
}

gboolean mp_terminal_open(GError **error)
{
    terminal.fd = mp_terminal_find(error);
    if (terminal.fd < 0)
        return FALSE;

    (void)setlocale(LC_CTYPE, "");
    tcgetattr(terminal.fd, &terminal.modes);
    terminal.file = fdopen(terminal.fd, "r+");
    terminal.screen = newterm(NULL, terminal.file, terminal.file);
    if (terminal.screen == NULL || tigetstr("cup") == NULL) {
        mp_terminal_close();
        return mp_fail(error, MP_ERROR_USAGE,
                       "--browse needs a terminal that can move its cursor, and TERM is \"%s\"",
                       g_getenv("TERM") != NULL ? g_getenv("TERM") : "");
    }
    prepare_for_signals();
    cbreak();
    noecho();
    keypad(stdscr, TRUE);
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    prepare_colours();
    return TRUE;
}

void mp_terminal_close(void)
{
    if (terminal.screen != NULL) {
        endwin();
        delscreen(terminal.screen);
    }
    terminal.is_open = FALSE;
    (void)fclose(terminal.file);
}

int mp_terminal_rows(void)
{
    return LINES;
}

int mp_terminal_columns(void)
{
    return COLS;
}

MpPen mp_pen_at(int row)
{
    return (MpPen){ .row = row, .right = COLS };
}

static void set_attributes(const MpPen *pen)
{
    attr_t attributes = pen->tone == MP_TONE_STRONG || pen->tone == MP_TONE_BAD ? A_BOLD
                        : pen->tone == MP_TONE_FAINT && !pen->reversed          ? A_DIM
                                                                                : A_NORMAL;
    gboolean is_coloured = terminal.has_colour && pen->tone >= MP_TONE_BAD;

    attributes |= (pen->reversed ? A_REVERSE : 0) | (pen->underlined ? A_UNDERLINE : 0);
    attr_set(attributes, (short)(is_coloured ? pen->tone : 0), NULL);
}

/* A character of no width joins the one before it, so the cursor stays where that left it. */
static void put_character(MpPen *pen, wchar_t character)
{
    int width = wcwidth(character);

    if (pen->column >= pen->left + (width == 0 ? 1 : 0) && pen->column + width <= pen->right) {
        if (width > 0)
            move(pen->row, pen->column);
        addnwstr(&character, 1);
    }
    pen->column += width;
}

/* Signs within figures get a substitute of the same width, so that columns stay in line. */
static void put_substitute(MpPen *pen, gunichar character)
{
    char text[sizeof "\\U0010ffff"];

    if (character == 0xb5 || character == 0xb1 || character == 0x2588)
        g_strlcpy(text, character == 0xb5 ? "u" : character == 0xb1 ? " " : "#", sizeof text);
    else if (character == 0x2026)
        g_strlcpy(text, "...", sizeof text);
    else
        g_snprintf(text, sizeof text, character > 0xffff ? "\\U%08x" : "\\u%04x", character);
    for (const char *at = text; *at != '\0'; at++)
        put_character(pen, *at);
}

/* @text is escaped, and so valid UTF-8. */
static void put_text(MpPen *pen, MpText text)
{
    set_attributes(pen);
    for (const char *at = text.data; at < mp_text_end(text) && pen->column <= pen->right;
         at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);

        if (wcwidth((wchar_t)character) >= 0)
            put_character(pen, (wchar_t)character);
        else
            put_substitute(pen, character);
    }
}

void mp_pen_text(MpPen *pen, const char *text)
{
    g_autofree char *escaped = mp_escaped(text, MP_ESCAPE_MIDLINE);

    put_text(pen, mp_text(escaped));
}

void mp_pen_document_line(MpPen *pen, MpText line)
{
    while (line.len > 0) {
        MpTone tone = mp_document_take_tone(&line);
        const char *end = memchr(line.data, '\033', line.len);
        gsize len = end != NULL ? (gsize)(end - line.data) : line.len;

        pen->tone = pen->reversed ? MP_TONE_PLAIN : tone;
        put_text(pen, (MpText){ line.data, len });
        line = (MpText){ line.data + len, line.len - len };
    }
}

void mp_pen_fill(MpPen *pen)
{
    set_attributes(pen);
    for (pen->column = MAX(pen->column, pen->left); pen->column < pen->right;)
        put_character(pen, ' ');
}

void mp_terminal_erase(void)
{
    attr_set(A_NORMAL, 0, NULL);
    erase();
}

void mp_terminal_show(gboolean anew)
{
    clearok(curscr, anew);
    refresh();
}

static gunichar function_key(wint_t key)
{
    static const struct {
        wint_t curses;
        gunichar ours;
    } KEYS[] = {
        { KEY_UP, MP_KEY_UP },         { KEY_DOWN, MP_KEY_DOWN },
        { KEY_LEFT, MP_KEY_LEFT },     { KEY_RIGHT, MP_KEY_RIGHT },
        { KEY_PPAGE, MP_KEY_PAGE_UP }, { KEY_NPAGE, MP_KEY_PAGE_DOWN },
        { KEY_HOME, MP_KEY_HOME },     { KEY_END, MP_KEY_END },
        { KEY_ENTER, MP_KEY_ENTER },   { KEY_BACKSPACE, MP_KEY_BACKSPACE },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(KEYS); i++) {
        if (KEYS[i].curses == key)
            return KEYS[i].ours;
    }
    return MP_KEY_NONE;
}

gunichar mp_terminal_key(gboolean wait)
{
    wint_t key;

    nodelay(stdscr, !wait);
    errno = 0;

    int kind = get_wch(&key);
    if (kind == ERR)
        return wait && errno != EINTR && !isatty(terminal.fd) ? MP_KEY_END_OF_INPUT : MP_KEY_NONE;
    if (kind == KEY_CODE_YES)
        return function_key(key);
    return key == '\b' ? MP_KEY_BACKSPACE : key;
}
