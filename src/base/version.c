#include "tokui/core.h"

const char *tokui_version(void)
{
    return TK_VERSION;
}
