#include "data/draws/readers.h"

#include <stdlib.h>
#include <string.h>

#include "data/draws/csv.h"
#include "platform/files.h"

typedef enum format { CSV, NPY, NETCDF } format;

struct tk_draws_file {
    tk_draws_input input;
    tk_draws_request request;
    format format;
    tk_csv csv;
};

/* What people have at hand that is not one of the formats. */
static tokui_status refuse_other_formats(const tk_draws_input *input, tokui_error *err)
{
    static const char R_DATA[] = "an R data file; write the matrix with write.csv()";
    static const char UTF_16[] = "UTF-16 text; add --encoding utf-16";
    static const struct {
        const char *magic, *advice;
    } OTHERS[] = {
        {"PK\3\4",
         "a zip archive, such as .npz or a workbook; save the one array with numpy.save(), "
         "or the sheet as CSV"},
        {"\xD0\xCF\x11\xE0", "a workbook; save the sheet as CSV"},
        {"CDF\1", "classic NetCDF, which has no groups; save it with ArviZ's to_netcdf()"},
        {"CDF\2", "classic NetCDF, which has no groups; save it with ArviZ's to_netcdf()"},
        {"RDX", R_DATA},
        {"\x80\4", "a Python pickle; save the array with numpy.save()"},
        {"\x80\5", "a Python pickle; save the array with numpy.save()"},
        {"PAR1", "Parquet; save the array with numpy.save(), or as CSV"},
        {"BZh9", "compressed with bzip2; pipe it in through bzcat"},
        {"\3757zXZ", "compressed with xz; pipe it in through xzcat"},
        {"\x28\xB5\x2F\xFD", "compressed with zstd; pipe it in through zstdcat"},
        {"\xFF\xFE", UTF_16},
        {"\xFE\xFF", UTF_16}};
    const char *advice = NULL;
    for (size_t i = 0; i < sizeof OTHERS / sizeof *OTHERS; i++)
        advice = tk_input_starts_with(input, OTHERS[i].magic) ? OTHERS[i].advice : advice;
    if (tk_input_starts_with(input, "X\n") && input->ahead.length > 2 && !input->ahead.data[2])
        advice = R_DATA;
    return advice ? tk_fail(err, TOKUI_EDATA, "%s is %s", input->stream.name, advice) : TOKUI_OK;
}

/* An encoding is for text alone, so a file is first opened without it; a pipe can only be opened
 * once. */
static tokui_status look_at_start(tk_draws_file *file, const char *path, tk_pool *pool,
                                  double share, tokui_error *err)
{
    tk_draws_input *input = &file->input;
    const char *encoding = file->request.encoding;
    const bool once = strcmp(path, "-") == 0 || !tk_path_is_regular_file(path);
    TK_TRY(tk_input_open(path, once ? encoding : NULL, pool, share, input, err));
    file->format = tk_input_starts_with(input, "\x93NUMPY") ? NPY
                   : tk_input_starts_with(input, "\x89HDF") ? NETCDF
                                                            : CSV;
    if (file->format != CSV)
        return TOKUI_OK;
    if (encoding && !once) {
        tk_input_close(input);
        TK_TRY(tk_input_open(path, encoding, pool, share, input, err));
    }
    TK_TRY(refuse_other_formats(input, err));
    return tk_csv_open(input, &file->request, &file->csv, err);
}

tokui_status tk_draws_file_open(const char *path, const tk_draws_request *request, tk_pool *pool,
                                double share, tk_draws_file **file, tokui_error *err)
{
    tk_draws_file *self = calloc(1, sizeof *self);
    if (!self)
        return tk_no_memory(err);
    self->request = *request;
    const tokui_status status = look_at_start(self, path, pool, share, err);
    if (status == TOKUI_OK)
        *file = self;
    else
        tk_draws_file_close(self);
    return status;
}

bool tk_draws_file_is_chain(const tk_draws_file *file)
{
    return file->format == CSV && file->csv.is_stan;
}

tokui_status tk_draws_file_read(tk_draws_file *file, tk_given_draws *draws, tokui_error *err)
{
    TK_TRY(file->format == CSV   ? tk_csv_read(&file->csv, draws, err)
           : file->format == NPY ? tk_read_npy(&file->input, draws, err)
                                 : tk_read_netcdf(&file->input, &file->request, draws, err));
    return draws->arena.failed ? tk_no_memory(err) : TOKUI_OK;
}

tokui_status tk_draws_complete(tk_given_draws *draws, tokui_error *err)
{
    return draws->chain_count > 0 ? tk_draws_close_rows(draws, err) : TOKUI_OK;
}

void tk_draws_file_close(tk_draws_file *file)
{
    if (!file)
        return;
    tk_csv_close(&file->csv);
    tk_input_close(&file->input);
    free(file);
}
