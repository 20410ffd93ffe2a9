/* Windows' own header, and the two translations that every call to it needs. */
#ifndef TK_PLATFORM_WINDOWS_SYSTEM_H
#define TK_PLATFORM_WINDOWS_SYSTEM_H

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <errno.h>
#include <io.h>
#include <stdbool.h>
#include <stdlib.h>
#include <wchar.h>

#include "platform/files.h"

typedef wchar_t tk_wide_path[TK_PATH_BYTES];

/* Sets errno from Windows' last error, and gives false. */
static inline bool tk_windows_failure(void)
{
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
    case ERROR_INVALID_NAME:
        errno = ENOENT;
        break;
    case ERROR_ACCESS_DENIED:
    case ERROR_WRITE_PROTECT:
        errno = EACCES;
        break;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
        errno = EBUSY;
        break;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        errno = EEXIST;
        break;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        errno = ENOSPC;
        break;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
        errno = ENOMEM;
        break;
    case ERROR_INSUFFICIENT_BUFFER:
    case ERROR_FILENAME_EXCED_RANGE:
        errno = ENAMETOOLONG;
        break;
    case ERROR_NO_UNICODE_TRANSLATION:
        errno = EILSEQ;
        break;
    default:
        errno = EIO;
    }
    return false;
}

/* A path near MAX_PATH is opened only if it is absolute and starts with \\?\ or \\?\UNC\. */
static inline bool tk_widen(const char *path, tk_wide_path wide)
{
    enum { MAX_PLAIN = MAX_PATH - 12, MAX_PREFIX = 8 };
    tk_wide_path whole;
    if (MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide, TK_PATH_BYTES) == 0)
        return tk_windows_failure();
    const DWORD length = GetFullPathNameW(wide, TK_PATH_BYTES, whole, NULL);
    if (length < MAX_PLAIN || length >= TK_PATH_BYTES - MAX_PREFIX || whole[2] == L'?')
        return true;
    const bool is_remote = whole[0] == L'\\';
    wcscpy(wide, is_remote ? L"\\\\?\\UNC" : L"\\\\?\\");
    wcscat(wide, whole + is_remote);
    return true;
}

/* UTF-8 for the caller to free, or NULL. */
static inline char *tk_narrow(const wchar_t *wide)
{
    const int size = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
    char *text = size > 0 ? malloc((size_t)size) : NULL;
    if (text)
        WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, size, NULL, NULL);
    return text;
}

static inline HANDLE tk_handle_of(int file)
{
    return (HANDLE)_get_osfhandle(file);
}

#endif
