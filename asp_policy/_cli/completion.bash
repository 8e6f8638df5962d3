_asppolicy_completion() {
    local IFS=$'\n' line word words=() last
    # Bash splits `name=value` into three words.
    for word in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
        if [[ -n $word && ($word == = || $last == =) ]]; then
            words[${#words[@]}-1]+=$word
        else
            words+=("$word")
        fi
        last=$word
    done
    for line in $(env COMP_WORDS="${words[*]}" COMP_CWORD=$((${#words[@]} - 1)) \
        _ASPPOLICY_COMPLETE=bash_complete "$1"); do
        case $line in
            file,*) compopt -o default ;;
            plain,*=) compopt -o nospace; COMPREPLY+=("${line#*,}") ;;
            plain,*) COMPREPLY+=("${line#*,}") ;;
        esac
    done
}

complete -F _asppolicy_completion asppolicy
