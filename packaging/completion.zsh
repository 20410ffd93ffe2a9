#compdef tokui
# Completion of tokui for zsh. Commands and options are read from its --help.
local -a choices
if ((CURRENT == 2)); then
    choices=(${(f)"$($words[1] --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\)  */\1:/p')"})
    _describe command choices
elif [[ $PREFIX == -* ]]; then
    choices=(${(f)"$($words[1] $words[2] --help 2>/dev/null |
        sed -nE 's/^  (--[a-z-]+)( [^ a-z]+| '\''[^'\'']*'\'')? +/\1:/p')"})
    _describe option choices
else
    _files
fi
