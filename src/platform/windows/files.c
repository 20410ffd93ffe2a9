#include "platform/files.h"

#include <fcntl.h>
#include <wchar.h>

#include "platform/windows/system.h"

enum { MAX_TRANSFER = 1 << 30 };

/* An open file can be read, renamed and removed by others, as on POSIX. */
static HANDLE open_wide(const wchar_t *path, DWORD access, DWORD creation, DWORD flags)
{
    const DWORD sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    const HANDLE handle = CreateFileW(path, access, sharing, NULL, creation, flags, NULL);
    if (handle != INVALID_HANDLE_VALUE)
        return handle;
    tk_windows_failure();
    const DWORD attributes = GetFileAttributesW(path);
    if (attributes != INVALID_FILE_ATTRIBUTES && attributes & FILE_ATTRIBUTE_DIRECTORY)
        errno = EISDIR;
    return NULL;
}

static HANDLE open_path(const char *path, DWORD access, DWORD creation, DWORD flags)
{
    tk_wide_path wide;
    return tk_widen(path, wide) ? open_wide(wide, access, creation, flags) : NULL;
}

/* A file or a folder, to ask about. */
static HANDLE open_entry(const char *path)
{
    return open_path(path, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
}

static int descriptor_of(HANDLE handle)
{
    const int file = handle ? _open_osfhandle((intptr_t)handle, _O_BINARY | _O_NOINHERIT) : -1;
    if (handle && file < 0)
        CloseHandle(handle);
    return file;
}

static FILE *stream_of(int file, const char *mode)
{
    FILE *stream = file >= 0 ? _fdopen(file, mode) : NULL;
    if (file >= 0 && !stream)
        _close(file);
    return stream;
}

static bool describe(HANDLE handle, tk_file_info *info)
{
    const DWORD type = GetFileType(handle);
    BY_HANDLE_FILE_INFORMATION about;
    *info = (tk_file_info){.kind = type == FILE_TYPE_PIPE ? TK_PIPE : TK_OTHER_FILE};
    if (type != FILE_TYPE_DISK)
        return true;
    if (!GetFileInformationByHandle(handle, &about))
        return tk_windows_failure();
    if (!(about.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY))
        info->kind = TK_REGULAR_FILE;
    info->size = (uint64_t)about.nFileSizeHigh << 32 | about.nFileSizeLow;
    info->device = about.dwVolumeSerialNumber;
    info->number = (uint64_t)about.nFileIndexHigh << 32 | about.nFileIndexLow;
    return true;
}

bool tk_path_info(const char *path, tk_file_info *info)
{
    const HANDLE handle = open_entry(path);
    const bool is_known = handle && describe(handle, info);
    if (handle)
        CloseHandle(handle);
    return is_known;
}

/* By trying, which also finds a file that a spreadsheet holds open. */
bool tk_path_is_writable(const char *path)
{
    const HANDLE handle = open_path(path, GENERIC_WRITE, OPEN_EXISTING, 0);
    return handle && CloseHandle(handle);
}

char *tk_path_resolve(const char *path)
{
    tk_wide_path whole;
    const HANDLE handle = open_entry(path);
    if (!handle)
        return NULL;
    const DWORD length = GetFinalPathNameByHandleW(handle, whole, TK_PATH_BYTES, 0);
    CloseHandle(handle);
    /* Some drives, such as those in memory, cannot tell, and have no links either. */
    return length > 0 && length < TK_PATH_BYTES ? tk_narrow(whole) : _strdup(path);
}

/* A virus scanner or the indexer may hold either file for a moment. */
bool tk_path_replace(const char *from, const char *to)
{
    enum { TRIES = 20, PAUSE_MILLISECONDS = 50 };
    tk_wide_path wide_from, wide_to;
    if (!tk_widen(from, wide_from) || !tk_widen(to, wide_to))
        return false;
    for (int tries = 1; !MoveFileExW(wide_from, wide_to, MOVEFILE_REPLACE_EXISTING); tries++) {
        tk_windows_failure();
        if (tries == TRIES || (errno != EACCES && errno != EBUSY))
            return false;
        Sleep(PAUSE_MILLISECONDS);
    }
    return true;
}

bool tk_path_truncate(const char *path, uint64_t size)
{
    const HANDLE handle = open_path(path, GENERIC_WRITE, OPEN_EXISTING, 0);
    if (!handle)
        return false;
    const LARGE_INTEGER end = {.QuadPart = (LONGLONG)size};
    const bool is_cut = (SetFilePointerEx(handle, end, NULL, FILE_BEGIN) && SetEndOfFile(handle)) ||
                        tk_windows_failure();
    CloseHandle(handle);
    return is_cut;
}

void tk_path_remove(const char *path)
{
    tk_wide_path wide;
    if (tk_widen(path, wide))
        DeleteFileW(wide);
}

bool tk_folder_make(const char *path)
{
    tk_wide_path wide;
    return tk_widen(path, wide) && (CreateDirectoryW(wide, NULL) || tk_windows_failure());
}

void tk_folder_remove(const char *path)
{
    tk_wide_path wide;
    if (tk_widen(path, wide))
        RemoveDirectoryW(wide);
}

bool tk_folder_free_bytes(const char *path, uint64_t *bytes)
{
    tk_wide_path wide;
    ULARGE_INTEGER room;
    if (!tk_widen(path, wide))
        return false;
    if (!GetDiskFreeSpaceExW(wide, &room, NULL, NULL))
        return tk_windows_failure();
    *bytes = room.QuadPart;
    return true;
}

void tk_temporary_folder(char path[TK_PATH_BYTES])
{
    tk_wide_path wide = L"";
    if (GetEnvironmentVariableW(L"TMPDIR", wide, TK_PATH_BYTES) == 0)
        GetTempPathW(TK_PATH_BYTES, wide);
    if (WideCharToMultiByte(CP_UTF8, 0, wide, -1, path, TK_PATH_BYTES, NULL, NULL) == 0)
        path[0] = '\0';
}

long tk_process_number(void)
{
    return (long)GetCurrentProcessId();
}

int tk_file_open(const char *path)
{
    return descriptor_of(open_path(path, GENERIC_READ, OPEN_EXISTING, 0));
}

int tk_file_open_nameless(const char *folder)
{
    tk_wide_path wide, name;
    if (!tk_widen(folder, wide))
        return -1;
    if (GetTempFileNameW(wide, L"tok", 0, name) == 0) {
        tk_windows_failure();
        return -1;
    }
    const HANDLE handle =
        open_wide(name, GENERIC_READ | GENERIC_WRITE, OPEN_EXISTING, FILE_FLAG_DELETE_ON_CLOSE);
    if (!handle)
        DeleteFileW(name);
    return descriptor_of(handle);
}

int tk_file_duplicate(int file)
{
    const HANDLE process = GetCurrentProcess();
    HANDLE copy = NULL;
    if (DuplicateHandle(process, tk_handle_of(file), process, &copy, 0, FALSE,
                        DUPLICATE_SAME_ACCESS))
        return descriptor_of(copy);
    tk_windows_failure();
    return -1;
}

bool tk_file_info_of(int file, tk_file_info *info)
{
    return describe(tk_handle_of(file), info);
}

bool tk_file_is_at_start(int file)
{
    return _telli64(file) == 0;
}

static OVERLAPPED position(uint64_t offset)
{
    return (OVERLAPPED){.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
}

static DWORD one_transfer(size_t bytes)
{
    return bytes < MAX_TRANSFER ? (DWORD)bytes : MAX_TRANSFER;
}

int64_t tk_file_read_at(int file, void *to, size_t bytes, uint64_t offset)
{
    OVERLAPPED at = position(offset);
    DWORD got = 0;
    if (ReadFile(tk_handle_of(file), to, one_transfer(bytes), &got, &at) ||
        GetLastError() == ERROR_HANDLE_EOF)
        return got;
    tk_windows_failure();
    return -1;
}

int64_t tk_file_write_at(int file, const void *from, size_t bytes, uint64_t offset)
{
    OVERLAPPED at = position(offset);
    DWORD put = 0;
    if (WriteFile(tk_handle_of(file), from, one_transfer(bytes), &put, &at))
        return put;
    tk_windows_failure();
    return -1;
}

void tk_file_close(int file)
{
    _close(file);
}

FILE *tk_stdio_open(const char *path, tk_open_mode mode)
{
    if (mode == TK_READ)
        return stream_of(tk_file_open(path), "rb");
    const DWORD creation = mode == TK_OVERWRITE ? CREATE_ALWAYS : CREATE_NEW;
    return stream_of(descriptor_of(open_path(path, GENERIC_WRITE, creation, 0)), "wb");
}

FILE *tk_stdio_of_standard_output(void)
{
    return stream_of(tk_file_duplicate(TK_STANDARD_OUTPUT), "wb");
}

/* A new file takes its permissions from its folder. */
void tk_stdio_set_permissions(FILE *stream, unsigned permissions)
{
    (void)stream;
    (void)permissions;
}

bool tk_stdio_sync(FILE *stream)
{
    return _commit(_fileno(stream)) == 0;
}
