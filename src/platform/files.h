/* Files and folders. Paths are UTF-8 on Windows too, sizes have 64 bits, and no bytes are
 * translated. A failure gives false, NULL or -1, and sets errno. An `int file` is a descriptor of
 * the C library that child processes do not inherit. */
#ifndef TK_PLATFORM_FILES_H
#define TK_PLATFORM_FILES_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Room for any path that the library composes. */
enum { TK_PATH_BYTES = 4096 };

enum { TK_STANDARD_INPUT, TK_STANDARD_OUTPUT, TK_STANDARD_ERROR };

typedef enum tk_file_kind { TK_REGULAR_FILE, TK_PIPE, TK_OTHER_FILE } tk_file_kind;

typedef struct tk_file_info {
    tk_file_kind kind;
    uint64_t size, device, number; /* the last two identify it; both are 0 if nothing does */
    unsigned permissions;
} tk_file_info;

static inline bool tk_is_same_file(const tk_file_info *a, const tk_file_info *b)
{
    return (a->device || a->number) && a->device == b->device && a->number == b->number;
}

/* By path, following links. */

bool tk_path_info(const char *path, tk_file_info *info);
bool tk_path_is_writable(const char *path);

static inline bool tk_path_is_regular_file(const char *path)
{
    tk_file_info info;
    return tk_path_info(path, &info) && info.kind == TK_REGULAR_FILE;
}

/* The absolute path past any links, for the caller to free. */
char *tk_path_resolve(const char *path);

/* Puts `from`, which may be open, in the place of any `to` in one step. */
bool tk_path_replace(const char *from, const char *to);

bool tk_path_truncate(const char *path, uint64_t size);

/* A signal handler may call this. */
void tk_path_remove(const char *path);

bool tk_folder_make(const char *path);
void tk_folder_remove(const char *path);
bool tk_folder_free_bytes(const char *path, uint64_t *bytes);

/* TMPDIR, or else the system's folder on disk. */
void tk_temporary_folder(char path[TK_PATH_BYTES]);

/* For the names of temporary files. */
long tk_process_number(void);

/* By descriptor. */

int tk_file_open(const char *path);

/* A new file to read and write, which goes when it is closed or the process ends. */
int tk_file_open_nameless(const char *folder);

int tk_file_duplicate(int file);
bool tk_file_info_of(int file, tk_file_info *info);
bool tk_file_is_at_start(int file);

/* These move some of the bytes and say how many, from any thread. A read gives 0 at the end. They
 * may leave the file's own position anywhere. */
int64_t tk_file_read_at(int file, void *to, size_t bytes, uint64_t offset);
int64_t tk_file_write_at(int file, const void *from, size_t bytes, uint64_t offset);

void tk_file_close(int file);

/* By stream. */

typedef enum tk_open_mode { TK_READ, TK_OVERWRITE, TK_CREATE_NEW } tk_open_mode;

FILE *tk_stdio_open(const char *path, tk_open_mode mode);

/* A stream of its own to wherever standard output goes. */
FILE *tk_stdio_of_standard_output(void);

void tk_stdio_set_permissions(FILE *stream, unsigned permissions);

/* Waits until what has been flushed is on the disk. */
bool tk_stdio_sync(FILE *stream);

#endif
