#include "platform/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* macOS refuses to move more than INT_MAX bytes in one call. */
enum { MAX_TRANSFER = 1 << 30 };

static tk_file_info describe(const struct stat *status)
{
    return (tk_file_info){.kind = S_ISREG(status->st_mode)    ? TK_REGULAR_FILE
                                  : S_ISFIFO(status->st_mode) ? TK_PIPE
                                                              : TK_OTHER_FILE,
                          .size = (uint64_t)status->st_size,
                          .device = (uint64_t)status->st_dev,
                          .number = status->st_ino,
                          .permissions = status->st_mode & 0777U};
}

bool tk_path_info(const char *path, tk_file_info *info)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    *info = describe(&status);
    return true;
}

bool tk_path_is_writable(const char *path)
{
    return access(path, W_OK) == 0;
}

char *tk_path_resolve(const char *path)
{
    return realpath(path, NULL);
}

bool tk_path_replace(const char *from, const char *to)
{
    return rename(from, to) == 0;
}

bool tk_path_truncate(const char *path, uint64_t size)
{
    return truncate(path, (off_t)size) == 0;
}

void tk_path_remove(const char *path)
{
    unlink(path);
}

bool tk_folder_make(const char *path)
{
    return mkdir(path, 0777) == 0;
}

void tk_folder_remove(const char *path)
{
    rmdir(path);
}

bool tk_folder_free_bytes(const char *path, uint64_t *bytes)
{
    struct statvfs disk;
    if (statvfs(path, &disk) != 0)
        return false;
    /* A file system that states no size has no limit. */
    *bytes = disk.f_blocks == 0 ? UINT64_MAX : (uint64_t)disk.f_bfree * disk.f_frsize;
    return true;
}

/* /tmp is often held in memory itself. */
void tk_temporary_folder(char path[TK_PATH_BYTES])
{
    const char *chosen = getenv("TMPDIR");
    const char *usual = tk_path_is_writable("/var/tmp") ? "/var/tmp" : "/tmp";
    snprintf(path, TK_PATH_BYTES, "%s", chosen && *chosen ? chosen : usual);
}

long tk_process_number(void)
{
    return getpid();
}

int tk_file_open(const char *path)
{
    return open(path, O_RDONLY | O_CLOEXEC);
}

int tk_file_open_nameless(const char *folder)
{
    char path[TK_PATH_BYTES];
    if (snprintf(path, sizeof path, "%s/tokui-XXXXXX", folder) >= TK_PATH_BYTES) {
        errno = ENAMETOOLONG;
        return -1;
    }
    const int file = mkstemp(path);
    if (file >= 0) {
        unlink(path);
        fcntl(file, F_SETFD, FD_CLOEXEC);
    }
    return file;
}

int tk_file_duplicate(int file)
{
    return fcntl(file, F_DUPFD_CLOEXEC, 0);
}

bool tk_file_info_of(int file, tk_file_info *info)
{
    struct stat status;
    if (fstat(file, &status) != 0)
        return false;
    *info = describe(&status);
    return true;
}

bool tk_file_is_at_start(int file)
{
    return lseek(file, 0, SEEK_CUR) == 0;
}

int64_t tk_file_read_at(int file, void *to, size_t bytes, uint64_t offset)
{
    ssize_t got = 0;
    do
        got = pread(file, to, bytes < MAX_TRANSFER ? bytes : MAX_TRANSFER, (off_t)offset);
    while (got < 0 && errno == EINTR);
    return got;
}

int64_t tk_file_write_at(int file, const void *from, size_t bytes, uint64_t offset)
{
    ssize_t put = 0;
    do
        put = pwrite(file, from, bytes < MAX_TRANSFER ? bytes : MAX_TRANSFER, (off_t)offset);
    while (put < 0 && errno == EINTR);
    return put;
}

void tk_file_close(int file)
{
    close(file);
}

FILE *tk_stdio_open(const char *path, tk_open_mode mode)
{
    return fopen(path, mode == TK_READ ? "r" : mode == TK_OVERWRITE ? "w" : "wx");
}

FILE *tk_stdio_of_standard_output(void)
{
    return fdopen(tk_file_duplicate(TK_STANDARD_OUTPUT), "w");
}

void tk_stdio_set_permissions(FILE *stream, unsigned permissions)
{
    fchmod(fileno(stream), (mode_t)permissions);
}

bool tk_stdio_sync(FILE *stream)
{
    return fsync(fileno(stream)) == 0;
}
