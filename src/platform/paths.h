/* The parts of a path. */
#ifndef TK_PLATFORM_PATHS_H
#define TK_PLATFORM_PATHS_H

#include <stdbool.h>
#include <string.h>

#ifdef _WIN32
#define TK_PATH_SEPARATORS "/\\"
#else
#define TK_PATH_SEPARATORS "/"
#endif

static inline bool tk_is_path_separator(char c)
{
    return c != '\0' && strchr(TK_PATH_SEPARATORS, c);
}

/* What follows the last folder in the first `length` bytes of a path. */
static inline const char *tk_past_folders(const char *path, size_t length)
{
    while (length > 0 && !tk_is_path_separator(path[length - 1]))
        length--;
    return path + length;
}

static inline const char *tk_base_name(const char *path)
{
    return tk_past_folders(path, strlen(path));
}

static inline bool tk_is_absolute_path(const char *path)
{
#ifdef _WIN32
    path += path[0] != '\0' && path[1] == ':' ? 2 : 0;
#endif
    return tk_is_path_separator(path[0]);
}

#endif
