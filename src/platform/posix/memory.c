#include "platform/memory.h"

#include <stdint.h>
#include <sys/mman.h>

bool tk_memory_is_available(size_t bytes)
{
    void *room = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    return room != MAP_FAILED && munmap(room, bytes) == 0;
}

void tk_memory_prefer_huge_pages(char *block, size_t bytes)
{
#ifdef MADV_HUGEPAGE
    const size_t skipped = -(uintptr_t)block % TK_HUGE_PAGE;
    if (bytes > skipped)
        madvise(block + skipped, (bytes - skipped) / TK_HUGE_PAGE * TK_HUGE_PAGE, MADV_HUGEPAGE);
#else
    (void)block;
    (void)bytes;
#endif
}

void *tk_map_file(int file, size_t bytes)
{
    void *mapping = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, file, 0);
    return mapping == MAP_FAILED ? NULL : mapping;
}

void tk_map_release_pages(void *mapping, size_t bytes)
{
    madvise(mapping, bytes, MADV_DONTNEED);
}

void tk_unmap(void *mapping, size_t bytes)
{
    munmap(mapping, bytes);
}
