# Bash completion for hibis. Options and examples come from the program, so they stay current.
# shellcheck shell=bash disable=SC2207

_hibis() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} choices=
    COMPREPLY=()
    if [[ $before == --set || $before == --threads ]]; then
        return
    elif [[ $word == -* ]]; then
        choices=$("$1" --help | sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*/\2/p')
    elif ((COMP_CWORD == 1)); then
        choices=$("$1" --help | sed -n '/^Commands/,/^$/s/^  \([a-z]*\) .*/\1/p')
    elif [[ $before == example ]]; then
        choices=$("$1" example | sed '/^$/,$d; s/ .*//')
    else
        local IFS=$'\n'
        compopt -o filenames 2>/dev/null
        COMPREPLY=($(compgen -d -- "$word"))
        [[ $before == --out || $before == plot ]] || COMPREPLY+=($(compgen -f -X '!*.cfg' -- "$word"))
        return
    fi
    COMPREPLY=($(compgen -W "$choices" -- "$word"))
}

complete -F _hibis hibis
