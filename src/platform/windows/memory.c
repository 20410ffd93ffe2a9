#include "platform/memory.h"

#include "platform/windows/system.h"

bool tk_memory_is_available(size_t bytes)
{
    void *room = VirtualAlloc(NULL, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
    return room && VirtualFree(room, 0, MEM_RELEASE);
}

/* Large pages need a privilege that programs seldom have. */
void tk_memory_prefer_huge_pages(char *block, size_t bytes)
{
    (void)block;
    (void)bytes;
}

void *tk_map_file(int file, size_t bytes)
{
    const HANDLE section = CreateFileMappingW(tk_handle_of(file), NULL, PAGE_READONLY, 0, 0, NULL);
    void *mapping = section ? MapViewOfFile(section, FILE_MAP_READ, 0, 0, bytes) : NULL;
    if (!mapping)
        tk_windows_failure();
    if (section)
        CloseHandle(section); /* the view keeps it alive */
    return mapping;
}

/* Unlocking pages that are not locked takes them out of the working set. */
void tk_map_release_pages(void *mapping, size_t bytes)
{
    VirtualUnlock(mapping, bytes);
}

void tk_unmap(void *mapping, size_t bytes)
{
    (void)bytes;
    UnmapViewOfFile(mapping);
}
