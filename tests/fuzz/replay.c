/* replay TARGET FILE...: replays saved inputs, with any compiler. Paths are absolute. */
#include "fuzz/targets.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    fuzz_choose(argc > 1 ? argv[1] : NULL, FUZZ_ALL_WRITERS);
    for (int i = 2; i < argc; i++) {
        g_autofree char *bytes = NULL;
        gsize len = 0;

        (void)fprintf(stderr, "%s\n", argv[i]);
        if (!g_file_get_contents(argv[i], &bytes, &len, NULL))
            return 1;
        fuzz_run((MpText){ bytes, len });
    }
    return 0;
}
