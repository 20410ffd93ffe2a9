/* Pages of memory, and files seen as memory. */
#ifndef TK_PLATFORM_MEMORY_H
#define TK_PLATFORM_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

enum { TK_HUGE_PAGE = 1 << 21 };

/* Whether the system would grant so much more. No page is touched. */
bool tk_memory_is_available(size_t bytes);

/* Asks for huge pages within a block from malloc, where the system has them. */
void tk_memory_prefer_huge_pages(char *block, size_t bytes);

/* The first `bytes` bytes of an open file, to be read only; or NULL, with errno set. */
void *tk_map_file(int file, size_t bytes);

/* Takes the pages that were read out of resident memory. They can still be read. */
void tk_map_release_pages(void *mapping, size_t bytes);

void tk_unmap(void *mapping, size_t bytes);

#endif
