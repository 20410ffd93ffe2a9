# Completion of tokui for bash. Commands and options are read from its --help.
_tokui() {
    local program=$1 word=$2 choices=
    if ((COMP_CWORD == 1)); then
        choices="$("$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')"
        choices+=" --help --version"
    elif [[ $word == -* ]]; then
        choices=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null |
            sed -n 's/^  \(--[a-z-]*\) .*/\1/p')
    fi
    # With no reply, bash completes file names.
    COMPREPLY=($(compgen -W "$choices" -- "$word"))
}
complete -o default -F _tokui tokui
