/* The files in data/html, as the build puts them into the program. Each is NUL-terminated. */
#pragma once

extern const unsigned char mp_page_style[];
extern const unsigned char mp_page_shell[];

extern const unsigned char mp_page_body[];
extern const unsigned char mp_page_script[];

extern const unsigned char mp_history_page_style[];
extern const unsigned char mp_history_page_body[];
extern const unsigned char mp_history_page_script[];
