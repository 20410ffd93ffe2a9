/* What a file calls its observations, and finding the same ones in another file. */
#ifndef TK_DATA_DRAWS_OBSERVATION_LABELS_H
#define TK_DATA_DRAWS_OBSERVATION_LABELS_H

#include "base/arena.h"
#include "base/text.h"

/* Ways to identify an observation, from the surest to the weakest. */
typedef enum tk_key_kind {
    TK_KEY_NAME,   /* with the names of the variable or its dimensions */
    TK_KEY_VALUES, /* its coordinates alone */
    TK_KEY_PLACE,  /* its indices from 1, whichever of them varies fastest in the file */
    TK_KEY_COUNT
} tk_key_kind;

/* Starts as {0}: no labels. */
typedef struct tk_observation_labels {
    tk_arena arena;
    const char **shown;              /* one an observation, or NULL */
    const char **keys[TK_KEY_COUNT]; /* likewise */
    bool are_names;                  /* rather than mere indices */
} tk_observation_labels;

/* Starts as {0}. Write an observation's label and keys into the texts, then call
 * tk_label_writer_next. */
typedef struct tk_label_writer {
    tk_text shown, keys[TK_KEY_COUNT];
    size_t count;
} tk_label_writer;

/* Adds one part to a key. Keys by value or place start with the number of their variable. */
void tk_key_append(tk_text *key, const char *part, size_t length);
void tk_key_append_number(tk_text *key, size_t number);

/* For an observation that is known by one name. */
void tk_label_writer_name(tk_label_writer *writer, const char *name, size_t length);

void tk_label_writer_next(tk_label_writer *writer);

/* Frees the writer. Keys that were never written stay NULL. Refuses text that is not UTF-8. */
tokui_status tk_label_writer_finish(tk_label_writer *writer, tk_observation_labels *labels,
                                    tokui_error *err);

void tk_label_writer_free(tk_label_writer *writer);

/* NULL if `labels` is, or for lack of memory. */
const char **tk_copy_labels(tk_arena *arena, const char *const *labels, size_t count);

typedef enum tk_pairing {
    TK_PAIRED_BY_LABEL,
    TK_PAIRED_BY_INDEX,
    TK_PAIRED_BY_POSITION,
    TK_PAIRED_UNLABELLED /* by position too, where neither has any labels */
} tk_pairing;

/* Sets partners[i] to the observation of `first` that is observation i of `other`. Fails where the
 * labels show that the observations differ. */
tokui_status tk_pair_observations(const tk_observation_labels *first,
                                  const tk_observation_labels *other, size_t n, size_t *partners,
                                  tk_pairing *pairing, tokui_error *err);

#endif
