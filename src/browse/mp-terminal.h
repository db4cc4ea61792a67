/* The screen and the keyboard, through ncurses. There is one terminal, so its state is global. */
#pragma once
#include "write/mp-document.h"

/* A key is a Unicode character, or one of these. */
enum {
    MP_KEY_ENTER = '\n',
    MP_KEY_ESCAPE = 27,
    MP_KEY_BACKSPACE = 127,
    MP_KEY_NONE = 0x110000, /* no key was waiting, or the screen was resized */
    MP_KEY_END_OF_INPUT,
    MP_KEY_UP,
    MP_KEY_DOWN,
    MP_KEY_LEFT,
    MP_KEY_RIGHT,
    MP_KEY_PAGE_UP,
    MP_KEY_PAGE_DOWN,
    MP_KEY_HOME,
    MP_KEY_END,
};

#define MP_KEY_CONTROL(letter) ((letter) - 'A' + 1)

/* Where text goes next on one row. Text before column @left or from @right on is not drawn. */
typedef struct {
    int row, column;
    int left, right;
    MpTone tone;
    gboolean reversed, underlined;
} MpPen;

/* Returns a new descriptor of the user's terminal, or -1 with an error. */
int mp_terminal_find(GError **error);

gboolean mp_terminal_open(GError **error);
void mp_terminal_close(void);

/* Leaves the terminal as it was found, for a process that must end now. Signal-safe. */
void mp_terminal_restore(void);

int mp_terminal_rows(void);
int mp_terminal_columns(void);

/* A pen at the start of @row, for its whole width. */
MpPen mp_pen_at(int row);

/* Draws @text, which may hold any bytes. */
void mp_pen_text(MpPen *pen, const char *text);

/* Draws a line that an MpDocument wrote, which is escaped and may change the tone. */
void mp_pen_document_line(MpPen *pen, MpText line);

/* Draws spaces up to the right edge. */
void mp_pen_fill(MpPen *pen);

void mp_terminal_erase(void);

/* Shows what was drawn. With @anew, assumes nothing about what is on the screen. */
void mp_terminal_show(gboolean anew);

gunichar mp_terminal_key(gboolean wait);
