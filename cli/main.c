/* Chooses the command. */
#include <stdlib.h>

#include "base/suggest.h"
#include "command.h"
#include "platform/console.h"
#include "ranks.h"
#include "tokui/families.h"

extern const command compare_command, fit_command, predict_command, loo_command, rlct_command,
    simulate_command, kl_command;

static const command *const COMMANDS[] = {&compare_command, &fit_command,  &predict_command,
                                          &loo_command,     &rlct_command, &simulate_command,
                                          &kl_command};
enum { COMMAND_COUNT = sizeof COMMANDS / sizeof(void *) };

static void list_commands(FILE *stream)
{
    fputs("Usage: tokui COMMAND ... [OPTIONS]\n\n"
          "Tells you which Bayesian model to trust, and how sure that is.\n\nCommands:\n",
          stream);
    for (size_t c = 0; c < COMMAND_COUNT; c++)
        fprintf(stream, "  %-10s%s\n", COMMANDS[c]->name, COMMANDS[c]->summary);
    fputs("\nExamples:\n"
          "  tokui compare examples/galaxies.csv 'mixture(velocity, k=1:6)'\n"
          "  tokui compare examples/cars.csv 'polynomial(dist ~ speed, degree=0:5)'\n\n"
          "'tokui COMMAND --help' explains a command, and 'tokui help FAMILY' a family of models.\n"
          "'tokui --version' names the build.\n",
          stream);
}

static int dispatch(int argc, char **argv)
{
    catch_signals();
    if (argc < 2) {
        list_commands(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("tokui %s (%s kernels)\n", tokui_version(), tokui_simd());
        return print_text("");
    }
    const bool help =
        !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help");
    if (help && argc == 2) {
        list_commands(stdout);
        return print_text("");
    }
    tk_suggest suggest = {.typed = argv[1 + help]};
    for (size_t c = 0; c < COMMAND_COUNT; c++) {
        if (strcmp(COMMANDS[c]->name, suggest.typed) == 0)
            return COMMANDS[c]->run(help ? (char *[]){argv[2], "--help", NULL} : argv + 1);
        tk_suggest_offer(&suggest, COMMANDS[c]->name);
    }
    char *family = NULL;
    if (help && tokui_family_help(suggest.typed, &family, NULL) == TOKUI_OK) {
        const int status = print_text(family);
        tokui_text_free(family);
        return status;
    }
    return usage_error(NULL, "there is no command '%s'%s", suggest.typed,
                       tk_suggest_hint(&suggest));
}

static int run(int argc, char **argv)
{
    return run_on_ranks(argc, argv, dispatch);
}

int main(int argc, char **argv)
{
    return tk_console_run(argc, argv, run);
}
