#include "write/pictures/mp-page-shell.h"

#include "base/mp-escape.h"
#include "write/pictures/mp-page-assets.h"

void mp_page_shell_begin(MpOutput *out, const char *title, const GPtrArray *summary)
{
    mp_put(out, "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                "<meta name=\"generator\" content=\"mprofc\">\n"
                "<link rel=\"icon\" href=\"data:,\">\n<title>");
    mp_put_escaped(out, title, MP_ESCAPE_XML);
    mp_put(out, " · mprofc</title>\n<style>\n");
    mp_put(out, (const char *)mp_page_style);
    mp_put(out, "</style>\n</head>\n<body>\n<div id=\"fallback\">\n");
    for (guint i = 0; i < summary->len; i++) {
        mp_put(out, "<p>");
        mp_put_escaped(out, summary->pdata[i], MP_ESCAPE_XML);
        mp_put(out, "</p>\n");
    }
    mp_put(out, "<p>The rest of this report needs JavaScript. If a server forbids that, save the "
                "file and open it from disk.</p>\n</div>\n");
    mp_put(out, (const char *)mp_page_shell);
}

void mp_page_shell_put_data(MpOutput *out, const char *name, const MpJson *json)
{
    mp_put_format(out, "<script type=\"application/json\" id=\"data-%s\">", name);
    mp_put_text(out, mp_output_text(json->out));
    mp_put(out, "</script>\n");
}

void mp_page_shell_end(MpOutput *out, const char *script)
{
    mp_put(out, "<script type=\"module\">\n");
    mp_put(out, script);
    mp_put(out, "</script>\n</body>\n</html>\n");
}
